import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, requestIn } from '../support/cli.js';
import { configText, declarationText } from '../support/sources.js';

const gate = (label) => `approval('${label}', { question: 'Fine?', final: true })`;
const WORK = `${gate('first')}, ${gate('second')}, step('work')`;

/** A paused run of `ship`, beside `other`, whose declaration says when it is loaded. */
async function pausedBesideAnother(shipText = declarationText('ship', WORK)) {
  const project = createProject();
  project.write('ship.workflow.ts', shipText);
  project.write(
    'ship.handlers.ts',
    "import { implement } from './ship.gen.js'; export default implement({ work() {} });",
  );
  project.write(
    'other.workflow.ts',
    `${declarationText('other', `${gate('ok')}, step('pay')`)}console.error('loaded');`,
  );
  const { stdout, stderr } = await project.remand('run', 'ship', '--id', 'r');
  expect(stderr).toBe('loaded\n');
  return { project, request: requestIn(stdout) };
}

test('commands about one run load only its workflow, and still see that it has changed', async () => {
  const { project, request } = await pausedBesideAnother();
  const approved = await project.remand('approve', request);
  expect(approved).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('second') });

  project.edit('ship.workflow.ts', "step('work')", `${gate('third')}, step('work')`);
  expect(await project.json('pending')).toMatchObject({ stderr: '', value: [{ needsMigration: true }] });
  expect((await project.remand('resume', 'r')).stderr).toMatch(/^error: "ship" has changed since run r began/);
  expect(project.read('ship.gen.ts')).toContain('third');
});

test('they notice a second workflow of the name, and a rule of the config that selects nothing anywhere', async () => {
  const { project } = await pausedBesideAnother();
  const faults = async () => (await project.json('resume', 'r')).value.error?.diagnostics.map(({ code }) => code);
  project.edit('other.workflow.ts', "workflow('other'", "workflow('ship'");
  expect(await faults()).toEqual(['workflow-duplicate']);

  project.edit('other.workflow.ts', "workflow('ship'", "workflow('other'");
  project.write('remand.config.ts', configText("rules: [requireHumanBefore('pya')]"));
  expect(await faults()).toEqual(['rule-unmatched']);
  project.edit('remand.config.ts', 'pya', 'pay');
  expect(await faults()).toBeUndefined();
});

test('they find a workflow whose name is computed', async () => {
  const { project, request } = await pausedBesideAnother(
    declarationText('ship', WORK).replace("'ship'", "'sh' + 'ip'"),
  );
  expect((await project.remand('approve', request)).stdout).toContain('second');
});

test('they write the missing module of another workflow, which handlers may import', async () => {
  const { project } = await pausedBesideAnother();
  rmSync(project.path('other.gen.ts'));
  expect(await project.remand('resume', 'r')).toMatchObject({ code: 3 });
  expect(project.has('other.gen.ts')).toBe(true);
});

test('a module that exits as it loads loses no answer and hides no run', async () => {
  const { project, request } = await pausedBesideAnother();
  const original = project.read('ship.workflow.ts');
  project.write('ship.workflow.ts', `${original}\nprocess.exit(1);`);
  expect(await project.json('pending')).toMatchObject({ code: 0, value: [{ id: request }] });
  const stuck = { code: 0, stderr: expect.stringContaining('the answer is recorded, but the run could not go on') };
  expect(await project.remand('approve', request)).toMatchObject(stuck);

  project.write('ship.workflow.ts', original);
  const [second] = (await project.json('resume', 'r')).value.requests;
  project.write('ship.handlers.ts', `${project.read('ship.handlers.ts')}\nprocess.exit(1);`);
  const approved = await project.remand('approve', second.id);
  expect(approved).toMatchObject(stuck);
  expect(approved.stderr).toContain('it called process.exit(1) (at ship.handlers.ts:2:');
});

test('a config that does not load marks no run as needing migration', async () => {
  const project = createProject();
  project.write('pay.workflow.ts', declarationText('pay', `${gate('ok')}, step('send')`));
  project.write(
    'pay.handlers.ts',
    "import { implement } from './pay.gen.js'; export default implement({ send() {} });",
  );
  project.write('remand.config.ts', configText("rules: [requireHumanBefore('send')]"));
  await project.remand('run', 'pay');
  project.write('remand.config.ts', 'oops(');
  expect((await project.json('pending')).value).toMatchObject([{ label: 'ok', needsMigration: false }]);
});
