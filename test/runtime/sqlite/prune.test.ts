import { readFileSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { writeBackup } from '../../../runtime/stores/sqlite/backup/archive.js';
import { restoreBackup } from '../../../runtime/stores/sqlite/backup/restore.js';
import { ask, flow, text } from '../../support/flows.js';
import { decide, refusal, yes } from '../conformance/play.js';
import { EVERYTHING } from '../conformance/pruning.js';
import { Stage } from './stage.js';

const FORMAT_1 = new URL('fixtures/format-1/runs.db', import.meta.url);
const bulky = flow([step('write', text)], { write: () => 'x'.repeat(20_000) });
const review = flow([ask('review')]);
const idsOf = (items) => items.map(({ id }) => id);

test.each(['this release', 'release 0.1.0'])('a file of %s shrinks while it is open elsewhere', async (maker) => {
  const stage = new Stage();
  if (maker === 'release 0.1.0') stage.write('data/runs.db', readFileSync(FORMAT_1));
  const engine = stage.open(bulky, review);
  await Promise.all(Array.from({ length: 250 }, () => engine.start(bulky)));
  const paused = await engine.start(review);
  const size = () => statSync(stage.db).size + statSync(`${stage.db}-wal`).size;
  expect(size()).toBeGreaterThan(5_000_000);
  await stage.open().prune(EVERYTHING);
  expect(size()).toBeLessThan(200_000);
  expect((await decide(engine, paused, 'review', yes())).status).toBe('passed');
  expect(stage.sql('PRAGMA file.integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  expect(stage.sql('PRAGMA file.auto_vacuum')).toEqual([{ auto_vacuum: 2 }]);
});

test('a run that cannot be read is kept with its manifest, and stops nothing', async () => {
  const stage = new Stage();
  const engine = stage.open(review);
  for (const id of ['damaged', 'whole']) await engine.cancel((await engine.start(review, undefined, { id })).id);
  stage.sql("UPDATE events SET body = '{' WHERE key = (SELECT max(key) FROM events WHERE run = 1)");
  expect(await stage.open().prune(EVERYTHING)).toEqual({ pruned: 1, kept: [{ id: 'damaged', reason: 'unreadable' }] });
  expect(stage.sql('SELECT digest FROM manifests')).toHaveLength(1);
});

async function backedUp() {
  const stage = new Stage();
  const engine = stage.open(review);
  const files = { runs: stage.db, inbox: stage.path('data/runs.inbox.db') };
  const start = (id) => engine.start(review, undefined, { id });
  await engine.cancel((await start('pruned-before')).id);
  await engine.prune(EVERYTHING);
  await engine.cancel((await start('ended')).id);
  await start('paused');
  writeBackup(files, stage.path('backup.db'));
  for (const id of ['paused', (await start('later')).id]) await engine.cancel(id);
  await engine.prune(EVERYTHING);
  const restore = (file = stage.path('backup.db'), options = undefined) => restoreBackup(file, files, options);
  return { stage, engine, start, restore };
}

test('a restore brings back a pruned run that had ended by then, and frees no id', async () => {
  const { engine, start, restore } = await backedUp();
  const { runs, replaced } = restore();
  expect(runs).toMatchObject({ restored: 1, revived: ['ended'], kept: [{ id: 'paused', reason: 'pruned' }] });
  expect(await engine.runs()).toMatchObject([{ id: 'ended', status: 'cancelled' }]);
  for (const id of ['pruned-before', 'paused', 'later']) await refusal(start(id), 'run-pruned');
  restore(replaced);
  await refusal(start('ended'), 'run-pruned');
  restore(undefined, { rewindAll: true });
  expect(idsOf(await engine.runs())).toEqual(['paused', 'ended']);
  await refusal(start('pruned-before'), 'run-pruned');
});

test('a backup has the ids that were taken', async () => {
  const { stage, engine, restore } = await backedUp();
  await engine.close();
  rmSync(stage.path('data'), { recursive: true });
  restore();
  await refusal(stage.open(review).start(review, undefined, { id: 'pruned-before' }), 'run-pruned');
});

test('a damaged database still shows the ids that were pruned after the backup', async () => {
  const { stage, engine, restore } = await backedUp();
  await engine.close();
  const [{ rootpage }] = stage.sql("SELECT rootpage FROM file.sqlite_schema WHERE name = 'runs_changed'");
  stage.write('data/runs.db', readFileSync(stage.db).fill(0x55, (rootpage - 1) * 1024, rootpage * 1024));
  expect(restore().damaged).toHaveLength(1);
  for (const id of ['paused', 'later']) await refusal(stage.open().get(id), 'run-pruned');
});
