import { printable } from '../../../../schemas/values/text.js';
import { RemandError } from '../../../errors.js';
import { AWAITS_RESUME } from '../../polling/tables.js';
import { highest, type PrunedRow, type RunRow } from '../catalogue.js';
import type { Database } from '../database.js';
import { EVENTS_PER_RUN } from '../format.js';
import { Queues } from '../queues.js';
import { History, includes } from './history.js';
import { hasEnding, prunedOf } from './pruned.js';
import { insertRow, type Row } from './rows.js';

export interface RestoredRuns {
  /** How many runs now stand as in the backup. */
  readonly restored: number;
  /** How many had begun after it, and are gone. */
  readonly removed: number;
  /** Those that had been pruned, and are back as they ended. */
  readonly revived: readonly string[];
  /**
   * Left as they were, since going back could repeat an irreversible step, or run one that someone had stopped. Of a
   * pruned run, nothing says that it could not. `exclusive` is for one whose key has passed to a run that is kept.
   */
  readonly kept: readonly { readonly id: string; readonly reason: 'effect' | 'stop' | 'pruned' | 'exclusive' }[];
  /** Nothing says whether these came to an irreversible step after the backup. No worker takes one that `isHeld`. */
  readonly uncertain: readonly { readonly id: string; readonly isHeld: boolean; readonly isWaiting?: true }[];
}

interface Replacement {
  readonly leaving: readonly Pick<RunRow, 'key'>[];
  readonly arriving: readonly RunRow[];
  readonly arrivingPruned?: readonly PrunedRow[];
  /** By id, the `changed` of each arriving run that is no news to anyone. */
  readonly unchanged?: ReadonlyMap<string, number>;
}

const NOTHING = new Map<number, string>();
const ANY_OF = 'IN (SELECT value FROM json_each(?))';

/** To be called in a transaction of `live`. A run that is as in the backup is not touched, and keeps its lease. */
export function restoreRuns(live: Database, backup: Database, rewindAll: boolean): RestoredRuns {
  copyManifests(backup, live);
  const [now, then] = [new History(live), new History(backup)];
  const saved = runsOf(backup);
  const kept: RestoredRuns['kept'][number][] = [];
  const leaving = new Map<string, RunRow | PrunedRow>();
  const arriving = new Map(saved);
  const accountedFor = new Set<string>();
  const arrivingPruned = prunedOf(backup);
  const revived = new Map<string, number>();
  for (const pruned of prunedOf(live).values()) {
    const { id } = pruned;
    if (arrivingPruned.delete(id)) continue;
    const before = saved.get(id);
    accountedFor.add(id);
    if (before && hasEnding(then.bodies(before), pruned)) revived.set(id, pruned.changed);
    if (revived.has(id) || rewindAll) leaving.set(id, pruned);
    else if (arriving.delete(id)) kept.push({ id, reason: 'pruned' });
  }
  const current = runsOf(live);
  for (const run of current.values()) {
    const before = saved.get(run.id);
    const [bodies, earlier] = [now.bodies(run), before ? then.bodies(before) : NOTHING];
    const goesOn = includes(bodies, earlier);
    if (goesOn && run.owner !== AWAITS_RESUME) accountedFor.add(run.id);
    if (before && goesOn && bodies.size === earlier.size) {
      arriving.delete(run.id);
      continue;
    }
    const pruned = arrivingPruned.get(run.id);
    const reason = rewindAll || (pruned && hasEnding(bodies, pruned)) ? undefined : now.since(run, bodies, earlier);
    // A run that waited for an answer asks again, so a no or a cancel is only kept for one that would go on alone.
    if (reason === 'effect' || (reason === 'stop' && before && then.goesOnAlone(before))) {
      kept.push({ id: run.id, reason });
      arriving.delete(run.id);
      arrivingPruned.delete(run.id);
    } else leaving.set(run.id, run);
  }
  const holders = holdersOf(saved);
  for (const run of holdersOf(current).values()) {
    const { id } = holders.get(run.queue) ?? run;
    if (id === run.id || leaving.has(run.id) || !arriving.delete(id)) continue;
    if (!leaving.delete(id)) {
      const message = `nothing was restored, since its run ${printable(id)} and the run ${printable(run.id)}, which must stay, would hold one exclusive key: let that one end first`;
      throw new RemandError('run-conflict', message);
    }
    kept.push({ id, reason: 'exclusive' });
  }

  const uncertain = [...arriving.values()]
    .filter((run) => (run.owner === AWAITS_RESUME || !accountedFor.has(run.id)) && then.hasEffectAhead(run))
    .map((run): RestoredRuns['uncertain'][number] => {
      const { id, status } = run;
      return status === 'paused' && then.goesOnAlone(run)
        ? { id, isHeld: true, isWaiting: true }
        : { id, isHeld: status === 'running' };
    });
  replaceRuns(live, backup, {
    leaving: [...leaving.values()],
    arriving: [...arriving.values()],
    arrivingPruned: [...arrivingPruned.values()],
    unchanged: revived,
  });
  const hold = "UPDATE runs SET owner = ?, active = 0, due = iif(status = 'paused', due, NULL) WHERE id = ?";
  for (const { id, isHeld } of uncertain) if (isHeld) live.run(hold, AWAITS_RESUME, id);
  // This changes the version of the schema, which tells every engine to check the logs that it has read.
  live.run('CREATE TABLE IF NOT EXISTS store.backup (unused)');
  live.run('DROP TABLE store.backup');
  return {
    restored: saved.size - kept.filter(({ id }) => saved.has(id)).length,
    removed: [...leaving.keys()].filter((id) => !saved.has(id)).length,
    revived: [...revived.keys()],
    kept,
    uncertain,
  };
}

/** Brings into a backup's copy the runs that a damaged database can still show to have taken effect since. */
export function salvageRuns(damaged: Database, backup: Database): RestoredRuns['kept'] {
  const [now, then] = [new History(damaged), new History(backup)];
  const saved = runsOf(backup);
  const [current, holders] = [runsOf(damaged), holdersOf(saved)];
  const salvaged = new Map<string, RestoredRuns['kept'][number]>();
  for (const run of current.values()) {
    const before = saved.get(run.id);
    try {
      if (now.since(run, now.bodies(run), before ? then.bodies(before) : NOTHING) !== 'effect') continue;
      const rival = run.queued ? undefined : current.get(holders.get(run.queue)?.id ?? '');
      const arriving = [...new Set([rival ?? run, run])].filter(({ id }) => !salvaged.has(id));
      backup.transaction(() => {
        copyManifests(damaged, backup, 'ON CONFLICT DO NOTHING');
        replaceRuns(backup, damaged, { leaving: arriving.flatMap(({ id }) => saved.get(id) ?? []), arriving });
      });
      for (const { id } of arriving) salvaged.set(id, { id, reason: id === run.id ? 'effect' : 'exclusive' });
    } catch {
      // What it cannot show is reported as uncertain.
    }
  }
  return [...salvaged.values()];
}

/** The run that holds each exclusive key, by its queue. */
function holdersOf(runs: ReadonlyMap<string, RunRow>): Map<string | null, RunRow> {
  return new Map([...runs.values()].filter(({ queue, queued }) => queue && !queued).map((run) => [run.queue, run]));
}

/** Brings into a backup's copy the ids that a damaged database can still show to have been pruned since. */
export function salvagePruned(damaged: Database, backup: Database): void {
  const [saved, known, then] = [runsOf(backup), prunedOf(backup), new History(backup)];
  const arrivingPruned = [...prunedOf(damaged).values()].filter((pruned) => {
    const before = saved.get(pruned.id);
    return before ? !hasEnding(then.bodies(before), pruned) : !known.has(pruned.id);
  });
  const leaving = arrivingPruned.flatMap(({ id }) => saved.get(id) ?? []);
  backup.transaction(() => replaceRuns(backup, damaged, { leaving, arriving: [], arrivingPruned }));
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

function replaceRuns(
  to: Database,
  from: Database,
  { leaving, arriving, arrivingPruned = [], unchanged }: Replacement,
): void {
  // Above any number that a cursor may hold, also one from a database that has since been lost.
  let changed = Math.max(to.number(`SELECT ${highest('changed')}`), Date.now() * 100);
  removeRuns(to, leaving);
  const runKey = keyChooser(to, from, ['runs', 'pruned']);
  const keys = new Map<number, number>();
  for (const run of arriving) {
    const key = runKey(run.key);
    keys.set(run.key, key);
    insertRow(to, 'runs', {
      ...run,
      key,
      owner: null,
      turn: null,
      turnEnds: null,
      changed: unchanged?.get(run.id) ?? ++changed,
    });
    for (const [seq, body] of new History(from).bodies(run))
      to.run('INSERT INTO events (key, body) VALUES (?, ?)', key * EVENTS_PER_RUN + seq, body);
  }
  for (const pruned of arrivingPruned) {
    const key = runKey(pruned.key);
    keys.set(pruned.key, key);
    insertRow(to, 'pruned', { ...pruned, key });
  }
  copyRequests(from, to, keys);
  new Queues(to).chooseAllHeads();
}

function removeRuns(database: Database, runs: Replacement['leaving']): void {
  const keys = JSON.stringify(runs.map(({ key }) => key));
  database.run(`DELETE FROM waiting WHERE request IN (SELECT key FROM requests WHERE run ${ANY_OF})`, keys);
  database.run(`DELETE FROM requests WHERE run ${ANY_OF}`, keys);
  for (const table of ['runs', 'pruned']) database.run(`DELETE FROM ${table} WHERE key ${ANY_OF}`, keys);
  for (const { key } of runs)
    database.run('DELETE FROM events WHERE key > ? AND key < ?', key * EVENTS_PER_RUN, (key + 1) * EVENTS_PER_RUN);
}

/** `runKeys` gives each run's key in `to`, by its key in `from`. */
function copyRequests(from: Database, to: Database, runKeys: ReadonlyMap<number, number>): void {
  const requestKey = keyChooser(to, from, ['requests']);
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
function keyChooser(to: Database, from: Database, tables: readonly string[]): (key: number) => number {
  let last = Math.max(
    ...[to, from].flatMap((database) => tables.map((table) => database.number(`SELECT max(key) FROM ${table}`))),
  );
  return (key) => (tables.some((table) => to.get(`SELECT 1 FROM ${table} WHERE key = ?`, key)) ? ++last : key);
}
