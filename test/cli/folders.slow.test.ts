import { mkdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { defaultDatabase, projectRoot } from '../../runtime/roots.js';
import { createProject, eventually, Folder, launch, requestIn } from '../support/cli.js';

/** A workflow in a subfolder, whose steps log the folder that they run in to `folders.log` at the top. */
function addWorkflow(project, folder, name = 'pay') {
  project.write(
    `${folder}/${name}.workflow.ts`,
    `import { approval, step, workflow } from 'remand';
    import { z } from 'zod';
    export default workflow('${name}', {
      input: z.object({ text: z.string().default('') }),
      steps: [step('before'), approval('ok', { question: 'Pay?', final: true }), step('after')],
    });`,
  );
  project.write(
    `${folder}/${name}.handlers.ts`,
    `import { appendFileSync } from 'node:fs';
    import { relative } from 'node:path';
    import { implement } from './${name}.gen.js';
    const top = ${JSON.stringify(project.root)};
    const log = ({ label }) => appendFileSync(top + '/folders.log', label + ' in /' + relative(top, process.cwd()) + '\\n');
    export default implement({ before: log, after: log });`,
  );
}

function monorepo() {
  const project = createProject();
  project.write('package.json', '{ "type": "module", "workspaces": ["packages/*"] }');
  project.write('packages/a/package.json', '{ "type": "module" }');
  addWorkflow(project, 'packages/a');
  return project;
}

function tree(...files) {
  const folder = new Folder();
  for (const file of files) folder.write(file, '{}');
  return folder;
}

test('every folder of a project has the same runs, workflows and working folder, and typed paths stay relative', async () => {
  const project = createProject();
  addWorkflow(project, 'flows');
  addWorkflow(project, 'other', 'refund');
  project.write('other/in.json', '{"text":"from a file"}');
  const inOther = (...words) => project.start(words, 'other').ended;

  const started = await inOther('run', '../flows/pay.workflow.ts', '--input', '@in.json', '--id', 'r', '--json');
  const { input, requests } = JSON.parse(started.stdout);
  expect(input).toEqual({ text: 'from a file' });
  expect((await project.start(['approve', requests[0].id], 'flows').ended).stdout).toContain('passed');
  expect(project.lines('folders.log')).toEqual(['before in /', 'after in /']);

  await inOther('run', 'pay', '--db', 'own.db', '--no-drive');
  const worker = project.start(['worker', '--db', '../other/own.db'], 'flows');
  await eventually(() => expect(worker.output.stdout).toContain('asks for approval'));
  expect(worker.output.stderr).toContain('working on pay and refund');
  expect(project.lines('folders.log').slice(2)).toEqual(['before in /']);
  expect(['.remand/runs.db', 'other/own.db', 'other/.remand'].map(project.has)).toEqual([true, true, false]);
});

test('createEngine in a subfolder finds the run that the command line began', async () => {
  const project = createProject();
  addWorkflow(project, 'flows');
  project.link('tsx');
  project.write(
    'scripts/pay.ts',
    `import { createEngine } from 'remand/runtime';
    import pay from '../flows/pay.handlers.js';
    const engine = createEngine({ workflows: [pay] });
    console.log((await engine.start(pay, {}, { id: 'r' })).status);
    await engine.close();`,
  );
  await project.remand('approve', requestIn((await project.remand('run', 'pay', '--id', 'r')).stdout));
  const script = await launch(process.execPath, ['--import', 'tsx', 'pay.ts'], project.path('scripts')).ended;
  expect([script.stdout, project.has('scripts/.remand')]).toEqual(['passed\n', false]);
});

test('a database left in a subfolder is the one for the whole project, and a second one is never guessed at', async () => {
  const project = createProject();
  addWorkflow(project, 'flows');
  const { stdout } = await project.remand('run', 'pay', '--id', 'r', '--db', 'scripts/.remand/runs.db');
  expect((await project.remand('approve', requestIn(stdout))).stdout).toContain('passed');
  expect((await project.remand('run', 'pay', '--id', 'r')).code).toBe(0);
  expect(project.has('.remand')).toBe(false);

  await project.remand('run', 'pay', '--no-drive', '--db', '.remand/runs.db');
  for (const folder of ['.', 'scripts']) {
    expect(await project.start(['run', 'pay', '--id', 'r'], folder).ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(
        `${project.path('.remand/runs.db')} and ${project.path('scripts/.remand/runs.db')}`,
      ),
    });
  }
  expect(project.lines('folders.log')).toEqual(['before in /', 'after in /']);
  renameSync(project.path('scripts/.remand'), project.path('scripts/ended-runs'));
  expect((await project.json('runs')).value).toHaveLength(1);
});

test('a run begun at the top of a monorepo is the same run in its package', async () => {
  const project = monorepo();
  const { stdout } = await project.remand('run', 'pay', '--id', 'r');
  await project.start(['approve', requestIn(stdout)], 'packages/a').ended;
  expect((await project.start(['run', 'pay', '--id', 'r'], 'packages/a').ended).code).toBe(0);
  expect(project.lines('folders.log')).toEqual(['before in /', 'after in /']);
});

test('a run begun in a package cannot be begun again at the top', async () => {
  const project = monorepo();
  await project.start(['run', 'pay', '--id', 'r'], 'packages/a').ended;
  const refused = { code: 2, stderr: expect.stringContaining(project.path('packages/a')) };
  expect(await project.remand('run', 'pay', '--id', 'r')).toMatchObject(refused);
  expect(await project.remand('pending')).toMatchObject(refused);
  mkdirSync(project.path('.remand'));
  expect(await project.remand('run', 'pay', '--id', 'r')).toMatchObject(refused);
  expect(project.lines('folders.log')).toEqual(['before in /packages/a']);
});

test('a package that is no part of the project around it is refused there, with the reason and a way that works', async () => {
  const project = monorepo();
  project.write('package.json', '{ "type": "module" }');
  const { code, stderr } = await project.remand('run', 'pay');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/is not a part of the project.*"workspaces"/)]);
  project.edit('package.json', '{', '{ "workspaces": ["packages/*"],');
  expect((await project.remand('run', 'pay')).code).toBe(3);
});

test.each([
  ['a config inside a package', ['package.json', '.remand/runs.db', 'a/remand.config.ts'], '.'],
  ['a config that keeps its own runs', ['package.json', '.remand/runs.db', 'a/remand.config.ts', 'a/.remand/x'], 'a'],
  ['a package of a pnpm workspace', ['package.json', 'pnpm-workspace.yaml', '.remand/runs.db', 'a/package.json'], '.'],
  ['a package of a repository', ['package.json', '.git/HEAD', '.remand/runs.db', 'a/package.json'], '.'],
  ['a package of a repository with no runs', ['package.json', '.git/HEAD', 'a/package.json'], 'a'],
  ['a package below an unrelated one', ['package.json', '.remand/runs.db', 'a/package.json'], 'a'],
  [
    'a repository inside another',
    ['package.json', '.git/HEAD', '.remand/runs.db', 'a/package.json', 'a/.git/HEAD'],
    'a',
  ],
  ['a folder with only a database', ['a/.remand/runs.db'], 'a'],
])('the root of %s', (_name, files, root) => {
  const folder = tree(...files);
  expect(projectRoot(folder.path('a/src'))).toBe(folder.path(root));
  expect(defaultDatabase(folder.path('a/src'))).toBe(folder.path(`${root}/.remand/runs.db`));
});

test('databases are looked for four folders down and on the way to here, and not in installed packages', () => {
  const near = tree('package.json', 'a/b/c/d/.remand/runs.db', 'node_modules/x/.remand/runs.db');
  expect(defaultDatabase(near.root)).toBe(near.path('a/b/c/d/.remand/runs.db'));
  const deep = tree('package.json', 'a/b/c/d/e/f/.remand/runs.db');
  expect(defaultDatabase(deep.path('a/b/c/d/e/f/g'))).toBe(deep.path('a/b/c/d/e/f/.remand/runs.db'));
});
