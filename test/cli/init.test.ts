import { expect, test } from 'vitest';
import { createProject, Folder, requestIn } from '../support/cli.js';

test('in an empty folder, the first run works', async () => {
  const folder = new Folder();
  expect(await folder.remand('init')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/remand run hello.*manifest.json. Commit it/s),
  });
  expect(folder.lines('.gitignore')).toEqual(['.remand', 'node_modules']);
  const { code, stdout } = await folder.remand('run', 'hello');
  expect(code).toBe(3);
  expect((await folder.remand('approve', requestIn(stdout))).stdout).toMatch(/^Hello, world!$.*passed/ms);
});

test('nothing is overwritten, and .remand is ignored once', async () => {
  const project = createProject();
  project.write('hello.workflow.ts', '// mine');
  project.write('.gitignore', 'dist\r\nlogs');
  await project.remand('init');
  expect((await project.json('init')).value.files).toEqual([
    { path: 'hello.workflow.ts', action: 'kept' },
    { path: '.gitignore', action: 'kept' },
  ]);
  expect(['hello.workflow.ts', '.gitignore', 'package.json'].map(project.read)).toEqual([
    '// mine',
    'dist\r\nlogs\r\n.remand\r\n',
    '{ "type": "module" }\n',
  ]);
  expect(project.has('hello.handlers.ts')).toBe(false);
});
