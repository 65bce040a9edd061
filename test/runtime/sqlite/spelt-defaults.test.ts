import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compareManifests } from '../../../schemas/changes/compare.js';
import { createProject, launch } from '../../support/cli.js';

// Release 0.1.0 gave a declaration that spells out a default another fingerprint, and its runs are indexed by that one.

function copyOfProject() {
  const project = createProject();
  cpSync(new URL('fixtures/spelt-defaults', import.meta.url), project.root, { recursive: true });
  project.link('tsx');
  project.write(
    'work.ts',
    `import { createEngine } from 'remand/runtime';
     import { implement } from './spelt.gen.js';
     const workflow = implement({ draft: () => ({ text: 'Tea' }), pay() {} });
     const passed = new Promise((resolve) => {
       globalThis.engine = createEngine({ workflows: [workflow], db: 'runs.db', onEvent: ({ type }) => type === 'run-passed' && resolve() });
     });
     void engine.work();
     await passed;
     await engine.start(workflow, {}, { id: 'new' });
     const runs = await engine.runs();
     console.log(JSON.stringify(runs.map((run) => [run.id, run.status, run.fingerprint === workflow.manifest.fingerprint])));
     await engine.close();`,
  );
  const work = async () => {
    const { stdout, stderr } = await launch(process.execPath, ['--import', 'tsx', 'work.ts'], project.root).ended;
    return stderr || JSON.parse(stdout);
  };
  return { project, work };
}

const RUNS = [
  ['new', 'paused', true],
  ['asked', 'paused', true],
  ['answered', 'passed', true],
];

test('a worker with the module that 0.1.0 generated goes on with its runs', async () => {
  expect(await copyOfProject().work()).toEqual(RUNS);
});

test('so does one with a new module, even without the defaults', async () => {
  const { project, work } = copyOfProject();
  const before = JSON.parse(project.read('spelt.manifest.json'));
  project.edit('spelt.workflow.ts', ', retries: 0', '');
  await project.remand('compile');
  expect(await work()).toEqual(RUNS);
  const changes = compareManifests(before, JSON.parse(project.read('spelt.manifest.json')));
  expect(changes.filter(({ effect }) => effect !== 'neutral')).toEqual([]);
});
