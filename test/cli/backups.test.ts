import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, Folder, requestIn } from '../support/cli.js';
import { writeFilesIn } from '../support/pages.js';

test('a backup brings back runs and tokens, from any folder of the project', async () => {
  const project = createProject();
  writeFilesIn('README.md', project);
  await project.remand('compile');
  const { stdout } = await project.remand('run', 'ship-it', '--id', 'one', '--input', '{"ticket":"T-1"}');
  await project.remand('token', 'create', 'ana');
  project.write('sub/.keep', '');
  const backup = await project.start(['backup', 'monday.db'], 'sub').ended;
  expect(backup).toEqual({
    code: 0,
    stdout: 'Wrote 1 run, 1 token and 0 undelivered webhooks to monday.db.\n',
    stderr: '',
  });

  expect((await project.json('backup', 'sub/monday.db')).value.error.code).toBe('file-exists');
  expect((await project.json('backup', 'unmounted/monday.db')).value.error.code).toBe('file-unavailable');
  expect((await project.json('backup', 'sub/monday.db', '--force')).value).toMatchObject({ runs: 1, tokens: 1 });
  for (const words of [
    ['backup', '.remand/runs.db', '--force'],
    ['restore', '.remand/runs.db'],
    ['backup', 'sub'],
  ])
    expect((await project.remand(...words)).code).toBe(2);

  rmSync(project.path('.remand'), { recursive: true });
  expect((await project.remand('restore', 'sub/monday.db')).stdout).toMatch(/^Restored 1 run.*tokens work again.*ana/s);
  expect((await project.remand('approve', requestIn(stdout))).code).toBe(0);
  expect((await project.remand('restore', 'sub/monday.db')).stdout).toMatch(
    /one +an irreversible step or an undo has run since/,
  );
  expect((await project.json('restore', 'sub/monday.db', '--rewind-all')).value.runs).toMatchObject({ kept: [] });
});

test.each([
  [['backup', 'file'], 1, 'there is no database at'],
  [['restore', 'file'], 1, 'there is no backup at'],
  [['backup', 'file', '--temporal', 'localhost:1'], 2, "its server's database"],
  [['restore', 'file', '--temporal', 'localhost:1'], 2, "its server's database"],
])('remand %j is refused, and makes nothing', async (words, code, reason) => {
  const folder = new Folder();
  folder.write('package.json', '{}');
  expect(await folder.remand(...words)).toEqual({ code, stdout: '', stderr: expect.stringContaining(reason) });
  expect(['file', '.remand'].filter(folder.has)).toEqual([]);
});
