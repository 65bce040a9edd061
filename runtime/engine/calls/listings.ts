import { keysOf, nameKey } from '../../../schemas/manifest/people.js';
import { isOpen, type Request, type Run } from '../../../schemas/run/views.js';
import { groupBy } from '../../../schemas/values/group-by.js';
import { awaits, findRequest, type RequestState, type RunState, viewRequest } from '../../machine/index.js';
import type { RunFilter } from '../api.js';
import { warn } from '../listener.js';
import { isGone, isPruned, isUnreadable } from '../log/reading.js';
import type { ListedRun, RequestAddress, RequestQuery } from '../store.js';
import type { CallDependencies } from './dependencies.js';
import { locateRequest, parseRunId } from './ids.js';
import { parseOptions } from './options.js';
import { damagedRun, showRequests } from './views.js';

// A store's index only says where to look: it may be behind, or list too much. Each run's log has the last word.

/** Runs whose timers are fired together, and so share a commit. */
const TICKS_AT_ONCE = 500;
/** A long listing is read in parts, so that it does not hold every run's log at once. */
const RUNS_AT_ONCE = 200;

export async function listRuns(dependencies: CallDependencies, filter: unknown): Promise<Run[]> {
  const { store, runs, show } = dependencies;
  const { limit, status, workflow, startedBy, after: first } = parseOptions.runs(filter);
  const starter = startedBy && nameKey(startedBy);
  let after = first === undefined ? undefined : parseRunId(first);
  if (after !== undefined)
    await runs
      .read(after, () => {})
      .catch((thrown) => isUnreadable(thrown) || isPruned(thrown) || Promise.reject(thrown));
  await fireDueTimers(dependencies);
  const read = (row: ListedRun): Promise<Run | undefined> =>
    runs.read(row.id, show).catch(unlessUnreadable((why) => damagedRun(row, why)));
  const found: Run[] = [];
  for (;;) {
    const wanted = limit - found.length;
    const listed = await store.runs({ workflow, status, starter, after, limit: wanted });
    for (let first = 0; first < listed.length; first += RUNS_AT_ONCE) {
      for (const run of await Promise.all(listed.slice(first, first + RUNS_AT_ONCE).map(read)))
        if (run && fitsFilter(run, { status, workflow, startedBy })) found.push(run);
    }
    if (listed.length < wanted || found.length >= limit) return found;
    after = listed.at(-1)?.id;
  }
}

export function fitsFilter(run: Run, { status, workflow, startedBy }: RunFilter): boolean {
  const isTheirs = startedBy === undefined || nameKey(startedBy) === (run.startedBy && nameKey(run.startedBy));
  return isTheirs && (status ?? run.status) === run.status && (workflow ?? run.workflow) === run.workflow;
}

export async function listRequests(dependencies: CallDependencies, filter: unknown): Promise<Request[]> {
  const { store, runs, registry } = dependencies;
  const { for: by, groups, runId, workflow, brief, limit, after: first } = parseOptions.requests(filter);
  const fits = (state: RunState, stored: RequestState): boolean => {
    if (!isOpen(stored) || (workflow ?? state.started.workflow) !== state.started.workflow) return false;
    return by === undefined || awaits(viewRequest(state, stored, true), { by, groups });
  };
  if (runId !== undefined) {
    return runs.read(parseRunId(runId), (state) => {
      const from = first === undefined ? 0 : findRequest(state, first).opened.seq;
      const page: RequestState[] = [];
      for (const stored of state.open)
        if (page.length < limit && stored.opened.seq > from && fits(state, stored)) page.push(stored);
      return page.map(showRequests(registry, state, brief));
    });
  }

  let after = first === undefined ? undefined : await cursorAt(dependencies, await locateRequest(store, first));
  await fireDueTimers(dependencies);
  const person = personOf(by, groups);
  const found: Request[] = [];
  for (;;) {
    const listed = await store.requests({ workflow, person, after, limit });
    const shown = new Map<string, Request>();
    const reading = groupBy(listed, (address) => address.runId).map((ofRun) =>
      runs
        .read(ofRun[0].runId, (state) => {
          const show = showRequests(registry, state, brief);
          for (const stored of ofRun.flatMap(({ id }) => state.requests.get(id) ?? [])) {
            if (fits(state, stored)) shown.set(stored.opened.requestId, show(stored));
          }
        })
        .catch(unlessUnreadable((why) => warn(`the requests of a damaged run are left out: ${why}`))),
    );
    await Promise.all(reading);
    found.push(...listed.flatMap(({ id }) => shown.get(id) ?? []));
    const last = listed[limit - 1];
    if (!last || found.length >= limit) return found.slice(0, limit);
    after = await cursorAt(dependencies, last);
  }
}

export async function countRequests(dependencies: CallDependencies, filter: unknown): Promise<number> {
  const { for: by, groups, workflow, limit } = parseOptions.count(filter);
  await fireDueTimers(dependencies);
  return (await dependencies.store.requests({ workflow, person: personOf(by, groups), limit })).length;
}

function personOf(by: string | undefined, groups: readonly string[] | undefined): RequestQuery['person'] {
  return by === undefined ? undefined : { name: nameKey(by), keys: keysOf({ by, groups }) };
}

async function cursorAt({ runs }: CallDependencies, address: RequestAddress): Promise<RequestQuery['after']> {
  const openedAt = await runs
    .read(address.runId, (state) => state.requests.get(address.id)?.opened.at)
    .catch(unlessUnreadable(() => undefined));
  return { ...address, openedAt: openedAt ?? '' };
}

async function fireDueTimers({ store, runs }: CallDependencies): Promise<void> {
  const due = await store.due();
  for (let first = 0; first < due.length; first += TICKS_AT_ONCE) {
    const page = due.slice(first, first + TICKS_AT_ONCE);
    await Promise.all(page.map((runId) => runs.read(runId, () => {}).catch(unlessUnreadable(() => {}))));
  }
}

/** A run that cannot be read, or has gone since it was listed, holds up no other. */
function unlessUnreadable<Result>(instead: (why: string) => Result): (thrown: unknown) => Result | undefined {
  return (thrown) => {
    if (isGone(thrown)) return undefined;
    if (isUnreadable(thrown)) return instead(thrown.message);
    throw thrown;
  };
}
