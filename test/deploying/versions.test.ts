import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { build, FORM, INPUT, sources } from '../support/application.js';
import { eventually, launch, MAIN } from '../support/cli.js';
import { read } from '../support/pages.js';

/** Declarations import the builders. Loading any other part of the compiler fails the command. */
const NO_COMPILER = `export function resolve(specifier, context, next) {
  if (/compiler\\/(?!dsl)|^(tsx|ts-morph|esbuild)/.test(specifier)) throw new Error('it loaded ' + specifier);
  return next(specifier, context);
}`;

test('two built versions run side by side and migrate, with no source and no compiler', async () => {
  const project = sources();
  await build(project);
  renameSync(project.path('dist'), project.path('previous'));
  project.edit('src/ship-it.workflow.ts', 'maxKickbacks: 2', 'maxKickbacks: 1');
  project.edit('src/ship-it.handlers.ts', 'outputs.implement,', 'outputs.implement.toLowerCase(),');
  await build(project);
  rmSync(project.path('src'), { recursive: true });
  project.write('both.js', /^\/\/ both.js\n(.*?)^```/ms.exec(read('docs/deploying.md'))[1]);
  project.write('hooks.js', NO_COMPILER);
  project.write('guard.js', "process.getBuiltinModule('node:module').register('./hooks.js', import.meta.url);");
  const start = (app, ...words) =>
    launch(process.execPath, ['--import', project.path('guard.js'), MAIN, ...words], project.path('dist'), {
      REMAND_APP: app,
    });
  const json = async (app, ...words) => JSON.parse((await start(app, ...words, '--json').ended).stdout);

  const old = await json('previous/app.js', 'run', 'ship-it', ...INPUT);
  const moved = await json('previous/app.js', 'run', 'ship-it', ...INPUT);
  expect(await json('dist/app.js', 'runs')).toMatchObject([{ needsMigration: true }, { needsMigration: true }]);
  const passed = await json('dist/app.js', 'approve', old.requests[0].id, ...FORM, '--app', '../both.js');
  expect(passed.outputs.deploy).toBe('T-1 is on beta');
  expect(await json('both.js', 'migrate', moved.id)).toMatchObject({ migration: { voided: [] } });
  expect((await json('both.js', 'graph', 'ship-it')).diagram).toContain('implement');

  await json('both.js', 'approve', moved.requests[0].id, ...FORM, '--no-resume');
  const worker = start('both.js', 'worker', '--port', '0');
  await eventually(() => expect(worker.output.stdout).toContain('deploy'));
  expect(worker.output.stderr).toContain('working on ship-it;');
  const [url] = /http:\S+\//.exec(worker.output.stderr);
  const statuses = () =>
    Promise.all(['healthz', 'readyz', 'runs'].map(async (path) => (await fetch(url + path)).status));
  await eventually(async () => expect(await statuses()).toEqual([200, 200, 404]));
  await eventually(async () =>
    expect((await json('both.js', 'resume', moved.id)).outputs.deploy).toBe('t-1 is on beta'),
  );
  rmSync(project.path('.remand'), { recursive: true });
  await eventually(async () => expect(await statuses()).toEqual([200, 503, 404]));
});
