import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeShipIt, writeTsconfig } from '../support/application.js';
import { CHECKOUT, createProject, eventually, launch, MAIN } from '../support/cli.js';
import { read } from '../support/pages.js';

const APP = `import { services } from './services.js';
import shipIt from './ship-it.handlers.js';
export default { workflows: [shipIt], services };
`;
const INPUT = ['--input', '{"ticket":"T-1"}'];
const FORM = ['--form', '{"channel":"beta"}'];

/** Declarations import the builders. Loading any other part of the compiler fails the command. */
const NO_COMPILER = `export function resolve(specifier, context, next) {
  if (/compiler\\/(?!dsl)|^(tsx|ts-morph|esbuild)/.test(specifier)) throw new Error('it loaded ' + specifier);
  return next(specifier, context);
}`;

function sources() {
  const project = createProject();
  writeShipIt(project);
  writeTsconfig(project);
  project.write('src/app.ts', APP);
  return project;
}

async function build(project) {
  expect(await project.remand('compile')).toMatchObject({ code: 0 });
  const built = await launch(process.execPath, [join(CHECKOUT, 'node_modules/typescript/bin/tsc')], project.root).ended;
  expect(built).toMatchObject({ code: 0, stdout: '' });
}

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
  expect(await statuses()).toEqual([200, 200, 404]);
  await eventually(async () =>
    expect((await json('both.js', 'resume', moved.id)).outputs.deploy).toBe('t-1 is on beta'),
  );
  rmSync(project.path('.remand'), { recursive: true });
  await eventually(async () => expect(await statuses()).toEqual([200, 503, 404]));
});

test('sources get services from an app in TypeScript, and an app that is broken loses no answer', async () => {
  const project = sources();
  await project.remand('compile');
  const { stdout } = await project.remand('run', 'ship-it', ...INPUT, '--app', 'src/app.ts');
  const [, id] = /remand approve (\w+) .*--app \S+src.app\.ts/.exec(stdout);
  project.write('broken.js', "throw new Error('no API key');");
  const unchecked = await project.remand('approve', id, ...FORM, '--app', 'broken.js');
  expect(unchecked).toMatchObject({ code: 1, stderr: expect.stringMatching(/stays open.*no API key/) });
  const refused = await project.remand('refuse', id, '--note', 'again', '--app', 'broken.js');
  expect(refused).toMatchObject({ code: 0, stderr: expect.stringMatching(/answer is recorded.*no API key/) });
});

test.each([
  ['nothing.js', undefined, /--app: there is no file at .*nothing\.js/],
  ['named.js', 'export const workflows = [];', /default export must be \{ workflows, services\? \}/],
  ['misspelt.js', 'export default { workflows: [{}], service: {} };', /handlers file.*"?service"?/],
  ['compiled.cjs', 'exports.__esModule = true; exports.default = { workflows: [] };', /expected at least one/],
])('%s is refused as an app, and no database is made', async (file, text, message) => {
  const project = createProject();
  if (text) project.write(file, text);
  expect((await project.remand('worker', '--app', file)).stderr).toMatch(message);
  expect(project.has('.remand')).toBe(false);
});

test("handlers that need decorator metadata or their functions' text are told of --app, and work through it", async () => {
  const project = createProject();
  writeTsconfig(project, '.', { experimentalDecorators: true, emitDecoratorMetadata: true });
  project.write(
    'src/read.workflow.ts',
    `import { step, workflow } from 'remand';
    import { z } from 'zod';
    export default workflow('read', { steps: [step('read', { output: z.string() })] });`,
  );
  project.write(
    'src/read.handlers.ts',
    `import { runInNewContext } from 'node:vm';
    import { implement } from './read.gen.js';
    let type = '';
    Object.assign(Reflect, { metadata: (_key: string, { name }: { name: string }) => () => { type = name; } });
    function column(_target: object, _key: string) { if (!type) throw new Error('turn on emitDecoratorMetadata'); }
    export class User { @column name!: string; }
    const inPage = () => { const twice = (n: number) => n * 2; return twice(21); };
    export default implement({ read: () => type + runInNewContext('(' + inPage + ')()') });`,
  );
  project.write('src/app.ts', "import read from './read.handlers.js';\nexport default { workflows: [read] };");
  await build(project);
  expect((await project.json('run', 'read', '--app', 'dist/app.js')).value.outputs).toEqual({ read: 'String42' });
  expect((await project.remand('run', 'read')).stderr).toMatch(/without "emitDecoratorMetadata".*--app/);
  project.edit('src/read.handlers.ts', '@column', '');
  expect((await project.json('run', 'read')).value.failures[0].message).toMatch(/__name is not defined.*--app/);
});
