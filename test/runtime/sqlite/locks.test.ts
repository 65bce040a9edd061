import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { Database } from '../../../runtime/stores/sqlite/database.js';
import { launch } from '../../support/cli.js';
import { ask } from '../../support/flows.js';
import { yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const PAYMENT = [ask('review'), step('pay', { irreversible: true })];

const VISITORS = {
  'another engine': async (stage) => {
    const lister = await stage.actor();
    await lister.call('runs');
    await lister.call('close');
  },
  'another SQLite': (stage) => stage.sql('SELECT count(*) FROM runs'),
};

test.each(Object.entries(VISITORS))('a process copies the folder, then %s lists the runs', async (_name, visit) => {
  const stage = new Stage(PAYMENT);
  const worker = await stage.actor();
  const run = await worker.call('start', 'one');
  await worker.call('copy', 'copy');
  await visit(stage);

  await worker.call('answer', run.requests[0].id, yes());
  await worker.call('resume', 'one');
  const other = await stage.actor();
  expect((await other.call('start', 'one')).status).toBe('passed');
  await other.call('start', 'two');
  expect((await worker.call('runs')).map(({ id }) => id)).toEqual(['two', 'one']);
  expect(stage.effects('pay')).toHaveLength(1);
});

const FIRST = { applicationId: 7, version: 1, tables: 'CREATE TABLE store.notes (id TEXT PRIMARY KEY) STRICT' };
const SECOND = { ...FIRST, version: 2, upgrades: { 1: 'ALTER TABLE store.notes ADD padding TEXT' } };

test('ten processes upgrade a file at once, and lose no write while their threads open and close it', async () => {
  const stage = new Stage();
  new Database(stage.db, FIRST).close();
  const words = [
    '--import',
    import.meta.resolve('tsx'),
    fileURLToPath(new URL('counter.mjs', import.meta.url)),
    stage.db,
    JSON.stringify(SECOND),
    '100',
  ];
  const ends = await Promise.all(Array.from({ length: 10 }, () => launch(process.execPath, words, stage.root).ended));

  expect(ends).toEqual(Array(10).fill({ code: 0, stdout: '', stderr: '' }));
  expect(readdirSync(stage.path('data'))).toEqual(['runs.db']);
  expect(stage.sql('SELECT count(*) AS count FROM notes')).toEqual([{ count: 1000 }]);
  expect(stage.sql('PRAGMA file.integrity_check')).toEqual([{ integrity_check: 'ok' }]);
});
