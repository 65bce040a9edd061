import type { RunRow } from '../catalogue.js';
import type { Database } from '../database.js';
import { EVENTS_PER_RUN } from '../format.js';
import { AWAITS_RESUME } from '../presence.js';
import { History, includes } from './history.js';
import { insertRow, numberFrom, type Row } from './rows.js';

export interface RestoredRuns {
  /** How many runs now stand as in the backup. */
  readonly restored: number;
  /** How many had begun after it, and are gone. */
  readonly removed: number;
  /** Left as they were, since going back could repeat an irreversible step, or run one that someone had stopped. */
  readonly kept: readonly { readonly id: string; readonly reason: 'effect' | 'stop' }[];
  /** Nothing says whether these came to an irreversible step after the backup. No worker takes one that `isHeld`. */
  readonly uncertain: readonly { readonly id: string; readonly isHeld: boolean }[];
}

const NOTHING = new Map<number, string>();
const ANY_OF = 'IN (SELECT value FROM json_each(?))';

/** To be called in a transaction of `live`. A run that is as in the backup is not touched, and keeps its lease. */
export function restoreRuns(live: Database, backup: Database, rewindAll: boolean): RestoredRuns {
  copyManifests(backup, live);
  const [now, then] = [new History(live), new History(backup)];
  const saved = runsOf(backup);
  const kept: RestoredRuns['kept'][number][] = [];
  const leaving: RunRow[] = [];
  const arriving = new Map(saved);
  const accountedFor = new Set<string>();
  for (const run of runsOf(live).values()) {
    const before = saved.get(run.id);
    const [bodies, earlier] = [now.bodies(run), before ? then.bodies(before) : NOTHING];
    const goesOn = includes(bodies, earlier);
    if (goesOn && run.owner !== AWAITS_RESUME) accountedFor.add(run.id);
    if (before && goesOn && bodies.size === earlier.size) {
      arriving.delete(run.id);
      continue;
    }
    const reason = rewindAll ? undefined : now.since(run, bodies, earlier);
    // A run that was paused asks again before it goes on, so a no or a cancel is only kept for one that was not.
    if (reason === 'effect' || (reason === 'stop' && before?.status === 'running')) {
      kept.push({ id: run.id, reason });
      arriving.delete(run.id);
    } else leaving.push(run);
  }

  const uncertain = [...arriving.values()]
    .filter((run) => (run.owner === AWAITS_RESUME || !accountedFor.has(run.id)) && then.hasEffectAhead(run))
    .map(({ id, status }) => ({ id, isHeld: status === 'running' }));
  replaceRuns(live, leaving, backup, [...arriving.values()]);
  for (const { id } of uncertain.filter(({ isHeld }) => isHeld))
    live.run('UPDATE runs SET owner = ?, active = 0, due = NULL WHERE id = ?', AWAITS_RESUME, id);
  // This changes the version of the schema, which tells every engine to check the logs that it has read.
  live.run('CREATE TABLE IF NOT EXISTS store.backup (unused)');
  live.run('DROP TABLE store.backup');
  return {
    restored: saved.size - kept.filter(({ id }) => saved.has(id)).length,
    removed: leaving.filter(({ id }) => !saved.has(id)).length,
    kept,
    uncertain,
  };
}

/** Brings into a backup's copy the runs that a damaged database can still show to have taken effect since. */
export function salvageRuns(damaged: Database, backup: Database): string[] {
  const [now, then] = [new History(damaged), new History(backup)];
  const saved = runsOf(backup);
  return [...runsOf(damaged).values()].flatMap((run) => {
    const before = saved.get(run.id);
    try {
      if (now.since(run, now.bodies(run), before ? then.bodies(before) : NOTHING) !== 'effect') return [];
      backup.transaction(() => {
        copyManifests(damaged, backup, 'ON CONFLICT DO NOTHING');
        replaceRuns(backup, before ? [before] : [], damaged, [run]);
      });
      return [run.id];
    } catch {
      return [];
    }
  });
}

function runsOf(database: Database): Map<string, RunRow> {
  return new Map(database.all<RunRow>('SELECT * FROM runs ORDER BY key').map((run) => [run.id, run]));
}

function copyManifests(
  from: Database,
  to: Database,
  conflict = 'ON CONFLICT DO UPDATE SET gzipped = excluded.gzipped',
): void {
  for (const manifest of from.all<Row>('SELECT * FROM manifests')) insertRow(to, 'manifests', manifest, conflict);
}

function replaceRuns(to: Database, leaving: readonly RunRow[], from: Database, arriving: readonly RunRow[]): void {
  // Above any number that a cursor may hold, also one from a database that has since been lost.
  let changed = Math.max(numberFrom(to, 'SELECT max(changed) FROM runs'), Date.now() * 100);
  removeRuns(to, leaving);
  const runKey = keyChooser(to, from, 'runs');
  const keys = new Map<number, number>();
  for (const run of arriving) {
    const key = runKey(run.key);
    keys.set(run.key, key);
    insertRow(to, 'runs', { ...run, key, owner: null, turn: null, turnEnds: null, changed: ++changed });
    for (const [seq, body] of new History(from).bodies(run))
      to.run('INSERT INTO events (key, body) VALUES (?, ?)', key * EVENTS_PER_RUN + seq, body);
  }
  copyRequests(from, to, keys);
}

function removeRuns(database: Database, runs: readonly RunRow[]): void {
  const keys = JSON.stringify(runs.map(({ key }) => key));
  database.run(`DELETE FROM waiting WHERE request IN (SELECT key FROM requests WHERE run ${ANY_OF})`, keys);
  database.run(`DELETE FROM requests WHERE run ${ANY_OF}`, keys);
  database.run(`DELETE FROM runs WHERE key ${ANY_OF}`, keys);
  for (const { key } of runs)
    database.run('DELETE FROM events WHERE key > ? AND key < ?', key * EVENTS_PER_RUN, (key + 1) * EVENTS_PER_RUN);
}

/** `runKeys` gives each run's key in `to`, by its key in `from`. */
function copyRequests(from: Database, to: Database, runKeys: ReadonlyMap<number, number>): void {
  const requestKey = keyChooser(to, from, 'requests');
  const keys = new Map<number, number>();
  const sql = `SELECT * FROM requests WHERE run ${ANY_OF} ORDER BY key`;
  for (const request of from.all<Row & { key: number; run: number }>(sql, JSON.stringify([...runKeys.keys()]))) {
    const key = requestKey(request.key);
    keys.set(request.key, key);
    insertRow(to, 'requests', { ...request, key, run: runKeys.get(request.run) ?? null });
  }
  for (const waiting of from.all<Row & { request: number }>('SELECT * FROM waiting')) {
    const request = keys.get(waiting.request);
    if (request !== undefined) insertRow(to, 'waiting', { ...waiting, request });
  }
}

/** Keys give listings their order, so a row keeps its own unless a row that stays has it. */
function keyChooser(to: Database, from: Database, table: string): (key: number) => number {
  let last = Math.max(...[to, from].map((database) => numberFrom(database, `SELECT max(key) FROM ${table}`)));
  return (key) => (to.get(`SELECT 1 FROM ${table} WHERE key = ?`, key) ? ++last : key);
}
