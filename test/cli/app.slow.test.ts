import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { build, FORM, INPUT, sources, writeTsconfig } from '../support/application.js';
import { createProject } from '../support/cli.js';

test('sources get services from an app in TypeScript, and an app that is broken loses no answer', async () => {
  const project = sources();
  await project.remand('compile');
  const { stdout } = await project.remand('run', 'ship-it', ...INPUT, '--app', 'src/app.ts');
  const [, id] = /remand approve (\w+) .*--app \S+src.app\.ts/.exec(stdout);
  const mistaken = await project.remand('worker', '--app', 'src/ship-it.handlers.ts');
  expect(mistaken.stderr).toMatch(/it is a handlers file: name a module that imports it/);
  project.write('broken.js', "throw new Error('no API key');");
  const unchecked = await project.remand('approve', id, ...FORM, '--app', 'broken.js');
  expect(unchecked).toMatchObject({ code: 1, stderr: expect.stringMatching(/stays open.*no API key/) });
  const refused = await project.remand('refuse', id, '--note', 'again', '--app', 'broken.js');
  expect(refused).toMatchObject({ code: 0, stderr: expect.stringMatching(/answer is recorded.*no API key/) });
});

test('a yes with a form, where there are no sources, is told of --app', async () => {
  const project = sources();
  await project.remand('compile');
  const { value } = await project.json('run', 'ship-it', ...INPUT, '--app', 'src/app.ts');
  rmSync(project.path('src'), { recursive: true });
  expect((await project.remand('approve', value.requests[0].id, ...FORM)).stderr).toMatch(/stays open.*give --app/);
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
