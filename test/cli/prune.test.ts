import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Folder } from '../support/cli.js';

test('prune counts, deletes, and says what it keeps and why', async () => {
  const folder = new Folder();
  expect((await folder.json('prune', '--older-than', '90d')).value.error.code).toBe('database-missing');
  folder.write(
    '.remand/runs.db',
    readFileSync(new URL('../runtime/sqlite/fixtures/format-1/runs.db', import.meta.url)),
  );
  expect(await folder.remand('prune', '--older-than', '90')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('a duration'),
  });
  expect((await folder.json('prune', '--older-than', '10y')).value).toMatchObject({ pruned: 0, kept: [] });
  expect((await folder.remand('prune', '--older-than', '1s', '--dry-run')).stdout).toMatch(/^Would prune 2 runs/);
  expect((await folder.remand('prune', '--older-than', '1s')).stdout).toMatch(
    /^Pruned 2 runs .*\nKept 1 run with a step in doubt .*: failed\n$/,
  );
  expect((await folder.json('show', 'passed')).value.error.code).toBe('run-pruned');
});
