import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { writeBackup } from '../../../runtime/stores/sqlite/backup/archive.js';
import { restoreBackup } from '../../../runtime/stores/sqlite/backup/restore.js';
import { flow } from '../../support/flows.js';
import { refusal } from '../conformance/play.js';
import { copies, sqlitePlace } from '../copy/index.js';
import { fixture } from './format-1.js';
import { Stage } from './stage.js';

copies(sqlitePlace, sqlitePlace);

test('a file of format 1 stays one, and tells any SQLite that writes to it where the runs are', async () => {
  const stage = new Stage();
  stage.write('data/runs.db', fixture('runs.db'));
  stage.write('data/runs.webhook-secret', 'first\n');
  stage.write('data/runs.webhook-secret.receivers', `${'a'.repeat(16)}\n`);
  stage.write(`data/runs.webhook-secret-${'b'.repeat(16)}`, 'second\n');
  expect((await stage.json('copy', '--from', 'data/none.db', '--to', 'new.db')).value.error.code).toBe(
    'database-missing',
  );
  expect((await stage.remand('copy', '--from', stage.db, '--to', 'new.db')).stdout).toMatch(
    /^Copied 8 runs, .*new\.db/,
  );
  expect(stage.sql('PRAGMA file.user_version')).toEqual([{ user_version: 1 }]);
  expect(() => stage.sql('UPDATE runs SET owner = NULL')).toThrow(`have moved to ${stage.path('new.db')}`);
  expect([stage.read('new.webhook-secret'), stage.read(`new.webhook-secret-${'a'.repeat(16)}`)]).toEqual([
    'second\n',
    'first\n',
  ]);
  expect((await stage.json('backup', 'stale.db', '--db', stage.db)).value.error.code).toBe('store-moved');
});

test('a run that a restore holds back is not handed to the workers of another database', async () => {
  const [stage, paying] = [new Stage(), flow([step('pay', { irreversible: true })])];
  const files = { runs: stage.db, inbox: stage.path('data/runs.inbox.db') };
  const engine = stage.open(paying);
  await engine.start(paying, undefined, { id: 'held', drive: false });
  await engine.close();
  writeBackup(files, stage.path('backup.db'));
  rmSync(stage.path('data'), { recursive: true });
  restoreBackup(stage.path('backup.db'), files);
  const copy = async () => (await stage.json('copy', '--from', stage.db, '--to', 'new.db')).value;
  expect((await copy()).error).toMatchObject({ code: 'in-doubt', message: expect.stringContaining('held') });
  await stage.open().cancel('held');
  expect(await copy()).toMatchObject({ runs: 1 });
  // A restore would bring the run to life here again.
  await refusal((async () => restoreBackup(stage.path('backup.db'), files))(), 'store-moved');
});
