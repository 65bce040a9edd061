import { copyFileSync, cpSync, readdirSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../../runtime/index.js';
import { ask } from '../../support/flows.js';
import { Stage } from './stage.js';

const ids = (runs) => runs.map(({ id }) => id).sort();
const kept = (stage) => readdirSync(stage.path('data')).filter((name) => name.startsWith('runs.db.replaced-'));

/** The runs that a new engine finds in a file, and what it warns of. */
async function reopen(stage, db = stage.db) {
  const emit = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => emit.mockRestore());
  const engine = createEngine({ workflows: [], db });
  const runs = ids(await engine.runs());
  await engine.close();
  expect(stage.sql('PRAGMA file.integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  return { runs, warnings: emit.mock.calls.splice(0).map(([message]) => message) };
}

/** `copy.db` has the run "old". The process that is returned has the database open, and has not written to it. */
async function withCopy() {
  const stage = new Stage([ask('review')]);
  const actor = await stage.actor();
  await actor.call('start', 'old');
  await actor.call('close');
  copyFileSync(stage.db, stage.path('copy.db'));
  await actor.call('open');
  return { stage, actor };
}

const REPLACEMENTS = {
  'overwritten by a copy': [['old'], (stage) => copyFileSync(stage.path('copy.db'), stage.db)],
  'replaced by a copy': [['old'], (stage) => renameSync(stage.path('copy.db'), stage.db)],
  emptied: [[], (stage) => stage.write('data/runs.db', '')],
  deleted: [[], (stage) => rmSync(stage.db)],
};

describe('after a kill', () => {
  test.each(Object.entries(REPLACEMENTS))(
    'a file that is %s does not get the old log',
    async (_name, [runs, replace]) => {
      const { stage, actor } = await withCopy();
      await actor.call('start', 'new');
      await actor.kill();
      replace(stage);
      expect(await reopen(stage)).toEqual({ runs, warnings: [expect.stringContaining(kept(stage)[0])] });
      expect(kept(stage)).toEqual([expect.stringMatching(/-wal$/)]);
    },
  );

  test('nor does a copy that SQLite made while the log was being written', async () => {
    const { stage, actor } = await withCopy();
    await actor.call('start', 'second');
    stage.sql(`VACUUM file INTO '${stage.path('vacuumed.db')}'`);
    await actor.call('start', 'new');
    await actor.kill();
    copyFileSync(stage.path('vacuumed.db'), stage.db);
    expect((await reopen(stage)).runs).toEqual(['old', 'second']);
  });

  test('nor does a later state of the same file', async () => {
    const { stage, actor } = await withCopy();
    await actor.call('start', 'second');
    await actor.call('copy', 'earlier');
    await actor.call('start', 'third');
    await actor.call('close');
    copyFileSync(stage.path('earlier/runs.db-wal'), `${stage.db}-wal`);
    expect((await reopen(stage)).runs).toEqual(['old', 'second', 'third']);
  });

  test('the log still applies to its own file, in a copy of the folder too', async () => {
    const { stage, actor } = await withCopy();
    await actor.call('start', 'new');
    await actor.kill();
    cpSync(stage.path('data'), stage.path('moved'), { recursive: true });
    for (const db of [stage.db, stage.path('moved/runs.db')])
      expect(await reopen(stage, db)).toEqual({ runs: ['new', 'old'], warnings: [] });
  });
});

describe.skipIf(process.platform === 'win32')('under a live process', () => {
  const lost = { code: 'store-unavailable', message: expect.stringContaining('must be restarted') };
  /** The next write is then no part of the same burst, which shares one look at the file. */
  const startNew = (actor) => actor.call('start', 'new').then(() => sleep(10));

  test.each(Object.entries(REPLACEMENTS))('a file that is %s is left alone', async (_name, [runs, replace]) => {
    const { stage, actor } = await withCopy();
    await startNew(actor);
    replace(stage);
    await expect(actor.call('start', 'later')).rejects.toEqual(lost);
    await expect(actor.call('runs')).rejects.toEqual(lost);
    await actor.call('close');
    expect((await reopen(stage)).runs).toEqual(runs);
  });

  test('also by one that has only read it, or that only closes it', async () => {
    const { stage, actor } = await withCopy();
    await startNew(actor);
    await actor.call('close');
    await actor.call('open');
    const closer = await stage.actor();
    await actor.call('runs');
    copyFileSync(stage.path('copy.db'), stage.db);
    await expect(actor.call('start', 'later')).rejects.toEqual(lost);
    await closer.call('close');
    expect((await reopen(stage)).runs).toEqual(['old']);
  });

  test('a file that is deleted and made anew is kept whole under another name', async () => {
    const { stage, actor } = await withCopy();
    await startNew(actor);
    rmSync(stage.db);
    const successor = await stage.actor();
    await successor.call('start', 'fresh');
    await actor.call('close');
    await successor.call('start', 'fresher');
    await successor.kill();
    expect((await reopen(stage)).runs).toEqual(['fresh', 'fresher']);
    const whole = kept(stage).find((name) => !name.endsWith('-wal'));
    expect((await reopen(stage, stage.path(`data/${whole}`))).runs).toEqual(['new', 'old']);
  });

  test('a file that was overwritten is refused until that process has let go', async () => {
    const { stage, actor } = await withCopy();
    await startNew(actor);
    copyFileSync(stage.path('copy.db'), stage.db);
    expect(() => stage.open()).toThrow(/overwritten while another process had it open/);
    await actor.kill();
    expect((await reopen(stage)).runs).toEqual(['old']);
  });

  test('a log that is deleted loses nothing', async () => {
    const { stage, actor } = await withCopy();
    await startNew(actor);
    for (const suffix of ['-wal', '-shm']) rmSync(stage.db + suffix);
    expect(() => stage.open()).toThrow(/-wal or -shm file was removed/);
    await actor.call('start', 'later');
    await actor.kill();
    expect(await reopen(stage)).toEqual({ runs: ['later', 'new', 'old'], warnings: [] });
  });

  test("a touch, another SQLite's checkpoint and its vacuum are no replacement", async () => {
    const { stage, actor } = await withCopy();
    const meddlings = [
      () => utimesSync(stage.db, 1, 1),
      () => stage.sql('PRAGMA file.wal_checkpoint(TRUNCATE)'),
      () => stage.sql('PRAGMA file.wal_checkpoint(PASSIVE)'),
      () => stage.sql('VACUUM file'),
      () => stage.sql('VACUUM file', 'PRAGMA file.wal_checkpoint(TRUNCATE)'),
    ];
    for (const [index, meddle] of meddlings.entries()) {
      meddle();
      await actor.call('start', `run-${index}`);
    }
    await actor.kill();
    expect(await reopen(stage)).toEqual({
      runs: ['old', ...meddlings.map((_, index) => `run-${index}`)],
      warnings: [],
    });
  });

  test('a copy of the file without its log says that it is not whole', async () => {
    const { stage, actor } = await withCopy();
    await startNew(actor);
    copyFileSync(stage.db, stage.path('torn.db'));
    expect((await reopen(stage, stage.path('torn.db'))).warnings).toEqual([expect.stringContaining('remand backup')]);
  });
});
