import { expect, test } from 'vitest';
import { createProject, typecheck } from '../../support/cli.js';

const USES = `import { type App, createEngine } from 'remand/runtime';
import { run } from 'remand/testing';
import { implement, workflow } from './pay.gen.js';

interface Services { bank: { pay(): 'paid' } }
const bank = { pay: () => 'paid' as const };
const pay = implement<Services>({ pay: ({ services }) => void services.bank.pay() });
const plain = implement({ pay: () => {} });

createEngine({ workflows: [plain, workflow] });
createEngine({ workflows: [pay, plain, workflow], services: { bank } });
const mail = implement<{ mail: 1 }>({ pay: () => {} });
createEngine({ workflows: [pay, mail], services: { bank, mail: 1 } });
void run(plain, {});
createEngine({ workflows: [pay], services: async (run) => ({ bank, id: run.id }) });
createEngine({ workflows: [pay], services: () => ({ bank }) });
export const app = { workflows: [pay], services: { bank } } satisfies App<Services>;
createEngine({ ...app, db: ':memory:' });
void run(pay, {}, { services: { bank } });

// @ts-expect-error: the type was not named
implement({ pay: ({ services }) => void services });
// @ts-expect-error: misspelt
implement<Services>({ pay: ({ services }) => void services.bnak });
// @ts-expect-error: those of one workflow only
createEngine({ workflows: [pay, mail], services: { bank } });
// @ts-expect-error: none
createEngine({ workflows: [pay] });
// @ts-expect-error: others
createEngine({ workflows: [pay], services: { mail: 1 } });
// @ts-expect-error: others, from a function
createEngine({ workflows: [pay], services: async () => ({ mail: 1 }) });
// @ts-expect-error: others, in a test
void run(pay, {}, { services: { mail: 1 } });
`;

test('services have the type that implement names, and an engine must give them', async () => {
  const project = createProject();
  project.write(
    'pay.workflow.ts',
    "import { step, workflow } from 'remand';\nexport default workflow('pay', { steps: [step('pay')] });\n",
  );
  project.write('uses.ts', USES);
  await project.remand('compile');
  for (const compiler of ['typescript', 'typescript-5.9'])
    expect(await typecheck(project, compiler, { skipLibCheck: true })).toMatchObject({ code: 0, stdout: '' });
});
