import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { each, step, wait } from '../../../compiler/dsl/index.js';
import { createEngine } from '../../../runtime/index.js';
import { writeBackup } from '../../../runtime/stores/sqlite/backup/archive.js';
import { restoreBackup } from '../../../runtime/stores/sqlite/backup/restore.js';
import { ask, flow, listInput, overList } from '../../support/flows.js';
import { decide, eventually, no, reaches, yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const pay = () => step('pay', { irreversible: true });

function backedUp(...workflows) {
  const stage = new Stage();
  const files = { runs: stage.db, inbox: stage.path('data/runs.inbox.db') };
  const open = () => {
    const engine = createEngine({ workflows, db: stage.db });
    onTestFinished(() => engine.close());
    return engine;
  };
  return {
    files,
    open,
    backup: () => writeBackup(files, stage.path('saved.db')),
    restore: () => restoreBackup(stage.path('saved.db'), files).runs,
    lose: () => rmSync(stage.path('data'), { recursive: true }),
  };
}

test('a restore gives a key back to the run that held it, with those behind it in order', async () => {
  const release = flow({ exclusive: true, steps: [ask('review')] });
  const { open, backup, restore } = backedUp(release);
  const engine = open();
  for (const id of ['a', 'b', 'c']) await engine.start(release, undefined, { id });
  backup();
  for (const id of ['a', 'b']) await decide(engine, await engine.resume(id), 'review', yes());
  await engine.start(release, undefined, { id: 'later' });
  expect(restore()).toMatchObject({ restored: 3, removed: 1, kept: [] });
  for (const id of ['b', 'c']) expect((await engine.resume(id)).queued).toEqual({ behind: 'a' });
  await engine.cancel('a');
  expect((await engine.resume('c')).queued).toEqual({ behind: 'b' });
});

test.each(['whole', 'damaged'])('a key that has passed to a run that is kept stays with it (%s)', async (state) => {
  const release = flow({ exclusive: true, steps: [ask('review'), pay(), ask('confirm')] });
  const { files, open, backup, restore } = backedUp(release);
  const engine = open();
  for (const id of ['a', 'b', 'c']) await engine.start(release, undefined, { id });
  backup();
  await engine.cancel('a');
  await decide(engine, await engine.resume('b'), 'review', yes());
  await engine.close();
  // Pages that no table owns fail the check of integrity, and leave all runs readable.
  if (state === 'damaged') addStrayPage(files.runs);
  expect(restore().kept.toSorted((left, right) => left.id.localeCompare(right.id))).toEqual([
    { id: 'a', reason: 'exclusive' },
    { id: 'b', reason: 'effect' },
  ]);
  const restored = open();
  expect((await restored.get('a')).status).toBe('cancelled');
  expect((await restored.resume('c')).queued).toEqual({ behind: 'b' });
});

function addStrayPage(file) {
  const bytes = readFileSync(file);
  const pageSize = bytes.readUInt16BE(16);
  bytes.writeUInt32BE(bytes.length / pageSize + 1, 28);
  writeFileSync(file, Buffer.concat([bytes, Buffer.alloc(pageSize)]));
}

test('a run that has undone a step since is kept, and so is a cancel of one that would go on alone', async () => {
  const sale = flow([step('charge', { undo: true }), ask('review', { final: 'decline' })], {}, { name: 'sale' });
  const later = flow({ steps: [wait('soak', { for: '1d' }), pay()], finally: [step('tidy')] });
  const { open, backup, restore } = backedUp(sale, later);
  const engine = open();
  const sold = await engine.start(sale, undefined, { id: 'refunded' });
  await engine.start(later, undefined, { id: 'stopped' });
  backup();
  await decide(engine, sold, 'review', no('out of stock'));
  expect((await engine.cancel('stopped')).ending).toBe('cancelled');
  expect(restore().kept).toEqual([
    { id: 'refunded', reason: 'effect' },
    { id: 'stopped', reason: 'stop' },
  ]);
});

test('after a loss, no worker takes a run to an irreversible step because its turn or time has come', async () => {
  const release = flow({ exclusive: true, steps: [step('build'), pay(), ask('confirm')] });
  const later = flow([wait('soak', { for: '1d' }), pay()], {}, { name: 'later' });
  const steps = [each('all', { ...overList, steps: [ask('review'), pay()] })];
  const many = flow({ input: listInput, steps }, {}, { name: 'many' });
  const other = flow([step('work')], {}, { name: 'other' });
  const { open, backup, restore, lose } = backedUp(release, later, many, other);
  const lost = open();
  for (const id of ['first', 'queued']) await lost.start(release, undefined, { id });
  await lost.start(later, undefined, { id: 'timed' });
  await decide(lost, await lost.start(many, { list: ['a', 'b'] }, { id: 'half-paid' }), 'review:a', yes());
  backup();
  await lost.close();
  lose();
  expect(restore().uncertain).toEqual([
    { id: 'queued', isHeld: true, isWaiting: true },
    { id: 'timed', isHeld: true, isWaiting: true },
    { id: 'half-paid', isHeld: false },
  ]);

  const engine = open();
  void engine.work();
  await engine.cancel('first');
  await reaches(engine, 'queued', 'running');
  // The worker takes the oldest runs first, so by now it has passed over that one.
  await engine.start(other, undefined, { drive: false });
  await eventually(() => expect(other.calls('work')).toHaveLength(1));
  expect(release.calls('build')).toHaveLength(1);
  expect((await engine.resume('queued')).requests).toHaveLength(1);
});
