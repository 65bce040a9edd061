import type { Request, Run } from '../../../schemas/run/views.js';
import { fitsFilter } from '../../engine/calls/lookup.js';
import type { parseOptions } from '../../engine/calls/options.js';
import { warn } from '../../engine/listener.js';
import { damagedRun } from '../../engine/log/reading.js';
import { pinOf } from '../../engine/sessions/preparation.js';
import { RemandError } from '../../errors.js';
import { findRequest, type RunState, viewRequest } from '../../machine/index.js';
import type { Driver } from './driver.js';

export async function listRuns(driver: Driver, filter: ReturnType<typeof parseOptions.runs>): Promise<Run[]> {
  const { store, now } = driver.around;
  await driver.fireTimers(store.catalogue.due(now()));
  return store.catalogue.list(filter).map((row) => {
    const state = loadOrDamage(driver, row.id);
    return typeof state === 'string' ? damagedRun(row, state) : driver.show(state);
  });
}

export async function listRequests(
  driver: Driver,
  filter: ReturnType<typeof parseOptions.requests>,
): Promise<Request[]> {
  const { store, now } = driver.around;
  const { for: by, groups, runId, workflow, after, limit } = filter;
  const person = by === undefined ? undefined : { by, groups };
  const found: Request[] = [];
  const consider = (state: RunState, requestId: string): void => {
    const request = viewRequest(state, findRequest(state, requestId));
    if (fitsFilter(request, filter) && found.length < limit) {
      found.push(driver.registry.showRequest(request, pinOf(state)));
    }
  };

  if (runId !== undefined) {
    const state = await driver.current(runId);
    const from = after === undefined ? 0 : findRequest(state, after).opened.seq;
    for (const { opened } of state.open) if (opened.seq > from) consider(state, opened.requestId);
    return found;
  }
  await driver.fireTimers(store.catalogue.due(now()));
  let cursor: number | undefined = after === undefined ? 0 : store.catalogue.request(after).key;
  while (cursor !== undefined && found.length < limit) {
    const rows = store.catalogue.waiting({ person, workflow }, cursor, limit);
    for (const row of rows) {
      const state = loadOrDamage(driver, row.runId);
      if (typeof state === 'string') warn(`the requests of a damaged run are left out: ${state}`);
      else consider(state, row.id);
    }
    cursor = rows[limit - 1]?.key;
  }
  return found;
}

/** Gives the state of a run, or says why its log cannot be read. */
function loadOrDamage(driver: Driver, runId: string): RunState | string {
  try {
    return driver.around.store.load(runId).state;
  } catch (thrown) {
    if (thrown instanceof RemandError && thrown.code === 'run-damaged') return thrown.message;
    throw thrown;
  }
}
