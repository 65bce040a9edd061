import { RemandError } from '../../errors.js';
import { indexRun, isInDoubt, type RunState } from '../../machine/index.js';
import type { Changes, Pruning } from '../api.js';
import { isGone, isUnreadable } from '../log/reading.js';
import { type Removal, START_CURSOR, type Store } from '../store.js';
import type { CallDependencies } from './dependencies.js';
import { parseOptions } from './options.js';

type Kept = Pruning['kept'][number];

const PRUNED_PAGE = 1000;
const CURSOR = /^(.*)~(\d{1,16})$/s;

/** The store only says which runs to look at. Each run's log decides, and the store deletes it if that has not grown. */
export async function pruneRuns({ store, runs }: CallDependencies, options: unknown): Promise<Pruning> {
  const { endedBefore, dryRun, onProgress } = parseOptions.prune(options);
  const { pruner } = store;
  if (!pruner) {
    const message = `nothing is pruned ${store.limits.where}: the retention period of the namespace deletes runs that have ended, and frees their ids`;
    throw new RemandError('prune-unsupported', message);
  }
  const examine = (id: string): Promise<Removal | Kept | undefined> =>
    runs
      .read(id, (state, { isLeased, holdsLease }) => judge(state, isLeased || holdsLease, endedBefore))
      .catch((thrown: unknown) => {
        if (isUnreadable(thrown)) return { id, reason: 'unreadable' };
        return isGone(thrown) ? undefined : Promise.reject(thrown);
      });

  const result: Pruning = { pruned: 0, kept: [] };
  for await (const batch of pruner.candidates(endedBefore)) {
    const removals: Removal[] = [];
    for (const verdict of await Promise.all(batch.map(examine))) {
      if (verdict && 'reason' in verdict) result.kept.push(verdict);
      else if (verdict) removals.push(verdict);
    }
    if (removals.length === 0) continue;
    result.pruned += dryRun ? removals.length : await pruner.remove(removals);
    onProgress?.({ pruned: result.pruned });
  }
  // Also when nothing was pruned now, since an earlier call may have been killed before it came to this.
  if (!dryRun) await pruner.reclaim();
  return result;
}

function judge(state: RunState, isLeased: boolean, endedBefore: number): Removal | Kept | undefined {
  const { end, started } = state;
  const { runId: id, workflow } = started;
  if (!end || Date.parse(state.updatedAt) >= endedBefore) return undefined;
  if ([...state.failed].some(isInDoubt)) return { id, reason: 'in-doubt' };
  if (!end.isOver) return { id, reason: 'retryable' };
  if (isLeased || !indexRun(state).isOver) return { id, reason: 'running' };
  const { status, seq, at: endedAt } = end;
  const failure = end.failure && { code: end.failure.code, label: end.failure.label };
  return {
    run: { id, workflow, status, failure, endedAt, seq },
    length: state.seq,
    requestIds: [...state.requests.keys()],
  };
}

/** A cursor is the store's own, and once a run has been pruned, a position among the pruned runs after a `~`. */
export async function listChanges(store: Store, cursor: string | undefined): Promise<Changes> {
  const { pruner } = store;
  if (!pruner) return store.changes(cursor);
  const [, ofStore = cursor, after = 0] = CURSOR.exec(cursor ?? '') ?? [];
  // These are read first, so that no run is listed as changed after it has been listed as pruned.
  const pruned = cursor === undefined ? [] : await pruner.prunedAfter(Number(after), PRUNED_PAGE);
  const position = cursor === undefined ? await pruner.lastPosition() : (pruned.at(-1)?.position ?? Number(after));
  const { runIds, cursor: next } = await store.changes(ofStore);
  return {
    runIds,
    ...(pruned.length > 0 && { pruned: pruned.map(({ run }) => run) }),
    cursor: position === 0 ? next : `${next}~${position}`,
  };
}

/** A cursor for another store that has the same runs: it lists all of them, and the pruned ones that this had not. */
export function cursorAtStart(cursor: string): string {
  const position = CURSOR.exec(cursor)?.[2];
  return position === undefined ? START_CURSOR : `${START_CURSOR}~${position}`;
}
