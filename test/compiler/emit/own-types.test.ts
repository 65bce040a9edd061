import * as mcp from '@modelcontextprotocol/core';
import { expect, test } from 'vitest';
import { step, workflow } from '../../../compiler/dsl/index.js';
import { diagnose } from '../../support/build.js';
import { createProject, typecheck } from '../../support/cli.js';
import { declarationText } from '../../support/sources.js';

const COMPILERS = ['typescript', 'typescript-5.9'];
const STRICTEST = {
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noPropertyAccessFromIndexSignature: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  noImplicitReturns: true,
  verbatimModuleSyntax: true,
  skipLibCheck: true,
  types: [],
};

/** Identity, which is stricter than being assignable both ways: it sees `any` and `readonly`. */
const SAME = 'type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;';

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

const FLOW = `import { approval, each, step, wait, workflow } from 'remand';
import { z } from 'zod';
export enum Plan { Free = 'free' }
export const Account = z.object({
  org: z.string().brand<'Org'>(),
  plan: z.enum(Plan),
  refs: z.array(z.templateLiteral(['usr_', z.number()])).readonly(),
  sizes: z.record(z.enum(['s', 'm']), z.number().optional()),
  age: z.coerce.number(),
  length: z.string().transform((text) => text.length),
});
const anyOutput = <Label extends string>(label: Label, output: z.ZodType) => step(label, { output });
const anyForm = (form: z.ZodObject) => approval('helped', { question: '?', final: true, form });
const outputs = { one: z.string(), two: z.number() };
const pair = (['left', 'right'] as const).map((label) => step(label, { output: Account }));
export default workflow('flow', {
  input: Account,
  steps: [
    step('own', { output: Account, suspend: { question: '?', detail: Account, value: Account } }),
    approval('ask', { question: '?', final: true, form: Account }),
    wait('sent', { message: Account }),
    each('refs', { over: 'own.refs', maxItems: 2, steps: [step('inner', { output: Account })] }),
    ...pair,
    anyOutput('wide', z.boolean()),
    anyForm(z.object({ a: z.string() })),
    ...(['one', 'two'] as const).map((label) => step(label, { output: outputs[label] })),
    ...[1].map((index) => step(\`made-\${index}\`, { output: z.number() })),
  ],
  finally: [step('last', { output: Account })],
});
`;

test('a type is the author’s own wherever tsc knows the schema, and is read from the schema elsewhere', async () => {
  const project = createProject();
  project.write('flow.workflow.ts', FLOW);
  const expected = {
    'z.output<typeof Account>':
      'Input OwnOutput OwnShown OwnReply AskForm SentOutput InnerOutput LeftOutput LastOutput',
    'z.input<typeof Account>': 'StartInput OwnResult OwnDetail OwnGiven AskGiven SentGiven InnerResult RightResult',
    "z.output<typeof Account>['refs'][number]": 'RefsItem',
    boolean: 'WideOutput WideResult',
    '{ a: string }': 'HelpedForm',
    string: 'OneOutput',
    number: 'TwoOutput Made1Output',
  };
  const matches = Object.entries(expected).flatMap(([type, names]) =>
    names.split(' ').map((name) => `true satisfies Same<generated.${name}, ${type}>;`),
  );
  project.write(
    'matches.ts',
    `import type { z } from 'zod';
    import type * as generated from './flow.gen.js';
    import type { Account } from './flow.workflow.js';
    ${SAME}\n${matches.join('\n')}`,
  );
  expect(await project.json('compile')).toMatchObject({ code: 0, value: { diagnostics: [] } });
  for (const compiler of COMPILERS) {
    expect(await typecheck(project, compiler, { ...STRICTEST, declaration: true })).toMatchObject({
      code: 0,
      stdout: '',
    });
  }
});

test('2,000 nodes that are written out type-check, and a misspelt label among them does not', async () => {
  const project = createProject();
  const steps = Array.from({ length: 2000 }, (_, n) => `step('n${n}', { needs: ['n${n === 1500 ? 'o' : 0}'] })`);
  project.write('large.workflow.ts', declarationText('large', steps.join(',\n')));
  for (const compiler of COMPILERS) {
    const { stdout } = await typecheck(project, compiler, { skipLibCheck: true, types: [] });
    expect(stdout.match(/^\S.*?TS\d+/gm)).toEqual(['large.workflow.ts(1504,1): error TS2322']);
  }
});
