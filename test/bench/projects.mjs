// The Remand projects that are measured, written out and compiled as a user's would be.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const CHECKOUT = join(import.meta.dirname, '../..');
export const CLI = join(CHECKOUT, 'dist/cli/main.js');

const HEADER = "import { approval, check, step, workflow } from 'remand';\nimport { z } from 'zod';\n";

export function writeProject(folder, files) {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(CHECKOUT, join(folder, 'node_modules/remand'));
  for (const name of ['zod', 'tsx'])
    symlinkSync(join(CHECKOUT, 'node_modules', name), join(folder, 'node_modules', name));
  for (const [name, text] of Object.entries({ 'package.json': '{ "type": "module" }', ...files })) {
    writeFileSync(join(folder, name), text);
  }
  execFileSync(process.execPath, [CLI, 'compile'], { cwd: folder, maxBuffer: 2 ** 28 });
  return folder;
}

export function chain(length) {
  const labels = `Array.from({ length: ${length} }, (_, index) => 's' + index)`;
  return {
    [`chain${length}.workflow.ts`]: `${HEADER}export default workflow('chain${length}', { steps: ${labels}.map((label) => step(label)) });`,
    [`chain${length}.handlers.ts`]: `import { implement } from './chain${length}.gen.js';
      export default implement(Object.fromEntries(${labels}.map((label) => [label, () => {}])));`,
  };
}

export function shipItDeclaration(name) {
  return {
    [`${name}.workflow.ts`]: `${HEADER}export default workflow('${name}', {
      input: z.object({ ticket: z.string() }),
      steps: [
        step('analyse', { output: z.string() }),
        step('implement', { output: z.object({ csv: z.string() }) }),
        check('test', { target: 'implement', maxKickbacks: 3 }),
        approval('approve', { question: 'Ship this change?', target: 'implement', maxKickbacks: 1 }),
        step('deploy', { irreversible: true }),
      ],
    });`,
  };
}

export const SHIP_IT = {
  ...shipItDeclaration('ship-it'),
  'ship-it.handlers.ts': `import { implement } from './ship-it.gen.js';
    export default implement({
      analyse: ({ input }) => 'export for ' + input.ticket,
      implement: ({ outputs, findings }) => ({ csv: outputs.analyse + (findings[0]?.note ?? '') }),
      test: ({ outputs }) => (outputs.implement.csv ? { approved: true } : { approved: false, note: 'empty' }),
      deploy: () => {},
    });`,
};

/** Every tenth node is an approval of the step before it. */
export function large(nodes) {
  return {
    'large.workflow.ts': `${HEADER}export default workflow('large', {
      steps: Array.from({ length: ${nodes} }, (_, index) => index % 10 === 9
        ? approval('n' + index, { question: 'Go on?', target: 'n' + (index - 1), maxKickbacks: 1 })
        : step('n' + index, { output: z.string() })),
    });`,
  };
}
