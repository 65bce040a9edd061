import { oneRequest, SHORTEST_PREFIX, unknownRequest, unknownRun } from '../../engine/calls/lookup.js';
import { RemandError } from '../../errors.js';
import type { RunState } from '../../machine/index.js';
import { LAG_MS, type Row, search, tagged } from './catalogue.js';
import type { Follower } from './follower.js';
import { keyOfRequest, keyOfRun } from './keys.js';
import type { Runs } from './runs.js';
import { tag } from './summary.js';

export const READ_AT_ONCE = 20;

export async function getRun(runs: Runs, runId: string): Promise<Follower> {
  const run = await runs.current(keyOfRun(runId), runId);
  if (run?.state.started.runId !== runId) throw unknownRun(runId);
  return run;
}

/** A whole id names its run, so it needs no listing. */
export async function getRequest(runs: Runs, id: string): Promise<{ run: Follower; id: string }> {
  const key = keyOfRequest(id);
  const run = key === undefined ? undefined : await runs.current(key);
  if (!run?.state.requests.has(id)) throw unknownRequest(id);
  return { run, id };
}

export async function getRequestStartingWith(runs: Runs, given: string): Promise<{ run: Follower; id: string }> {
  const prefix = given.toLowerCase();
  if (keyOfRequest(prefix) !== undefined) return getRequest(runs, prefix);
  if (prefix.length < SHORTEST_PREFIX || !/^[0-9a-f]+$/.test(prefix)) throw unknownRequest(given);
  const listed = await loadListed(runs, await search(runs, [tagged(tag.request(prefix), tag.crowded)]));
  const states = [...listed.map(([, state]) => state), ...runs.writtenSince(Date.now() - LAG_MS)];
  const ids = states.flatMap((state) => (typeof state === 'string' ? [] : [...state.requests.keys()]));
  const fitting = [...new Set(ids)].filter((id) => id.startsWith(prefix)).map((id) => ({ id }));
  return getRequest(runs, oneRequest(given, fitting)?.id ?? given);
}

/** The state of each listed run that still exists, or why its log cannot be read. */
export async function loadListed(runs: Runs, rows: readonly Row[]): Promise<[Row, RunState | string][]> {
  const loading = rows.map(async (row): Promise<[Row, RunState | string][]> => {
    try {
      const run = await runs.current(keyOfRun(row.id), row.id);
      return run ? [[row, run.state]] : [];
    } catch (thrown) {
      if (thrown instanceof RemandError && thrown.code === 'run-damaged') return [[row, thrown.message]];
      throw thrown;
    }
  });
  return (await Promise.all(loading)).flat();
}
