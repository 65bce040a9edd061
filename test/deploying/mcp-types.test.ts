import * as mcp from '@modelcontextprotocol/core';
import { expect, test } from 'vitest';
import { step, workflow } from '../../compiler/dsl/index.js';
import { diagnose } from '../support/build.js';
import { createProject, typecheck } from '../support/cli.js';
import { COMPILERS, SAME, STRICTEST } from '../support/types.js';

test('the types of every schema of the MCP SDK are z.input and z.output', async () => {
  const schemas = Object.entries(mcp).filter(([, schema]) => schema._zod);
  const names = schemas
    .filter(([name, output]) => diagnose(workflow('one', { steps: [step(name, { output })] })).length === 0)
    .map(([name]) => name);
  expect(names.length).toBe(schemas.length);
  const project = createProject();
  project.link('@modelcontextprotocol');
  const imports = "import * as mcp from '@modelcontextprotocol/core';\nimport { step, workflow } from 'remand';";
  const steps = names.map((name) => `step('${name}', { needs: [], output: mcp.${name} })`);
  project.write('mcp.workflow.ts', `${imports}\nexport default workflow('mcp', { steps: [${steps.join(',\n')}] });`);
  const matches = names.flatMap((name) => [
    `true satisfies Same<generated.${name}Output, z.output<typeof mcp.${name}>>;`,
    `true satisfies Same<generated.${name}Result, z.input<typeof mcp.${name}>>;`,
  ]);
  project.write(
    'matches.ts',
    `import type * as mcp from '@modelcontextprotocol/core';
    import type { z } from 'zod';
    import type * as generated from './mcp.gen.js';
    ${SAME}\n${matches.join('\n')}`,
  );
  expect((await project.remand('compile')).code).toBe(0);
  for (const compiler of COMPILERS) {
    expect(await typecheck(project, compiler, STRICTEST)).toMatchObject({ code: 0, stdout: '' });
  }
});
