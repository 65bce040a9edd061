import { setImmediate } from 'node:timers/promises';
import { klona } from 'klona/json';
import { digest } from '../../../schemas/values/digest.js';
import { policyRows } from '../../audit/policy.js';
import { type AuditRow, writeRef } from '../../audit/row.js';
import { isWanted, type RowFilter, rowsOfRun } from '../../audit/rows.js';
import { RemandError } from '../../errors.js';
import { createPlan, type Plan } from '../../machine/index.js';
import { withoutUndefined } from '../../machine/without-undefined.js';
import { damagedError, isGone, isUnreadable, readEvent, readManifest } from '../log/reading.js';
import type { ListedRun, Store } from '../store.js';
import type { CallDependencies } from './dependencies.js';
import { unknownRun } from './ids.js';
import { parseOptions } from './options.js';

// These calls read the store itself, not the engine's copy of a run: a copy has been upgraded, would not show that an
// earlier event has been altered since it was read, and has its timers fired.

const PAGE = 200;
const RUNS_AT_ONCE = 10;

/**
 * The digest of a run after each event. Exports hold these for ever, so no release may change how they are made. An
 * event names its manifest by the digest of its content, which is how the chain covers that too.
 */
function chain(stored: readonly unknown[]): string[] {
  let last = '';
  return stored.map((event) => {
    last = digest([last, event]);
    return last;
  });
}

export async function digestsOf({ store, runs }: CallDependencies, runId: string): Promise<string[]> {
  return runs.queue(runId).inspect(async () => {
    const stored = await readLog(store, runId);
    await loadPlans(store, runId, stored, new Map());
    return chain(stored);
  });
}

/** Gives the rows in batches, and reads nothing more until the next is asked for. */
export function auditRuns(dependencies: CallDependencies, given: unknown): AsyncGenerator<AuditRow[]> {
  const filter = parseOptions.audit(given);
  const { since = -Infinity, until = Infinity } = filter;
  if (since >= until) throw new RemandError('option-invalid', 'since must be earlier than until');
  return batchesOfRows(dependencies, filter);
}

async function* batchesOfRows(dependencies: CallDependencies, filter: RowFilter): AsyncGenerator<AuditRow[]> {
  const plans = new Map<string, Plan>();
  const stated = new Set<string>();
  const withPolicy = (row: AuditRow): AuditRow[] => {
    const plan = row.manifest === undefined || stated.has(row.manifest) ? undefined : plans.get(row.manifest);
    if (plan) stated.add(plan.digest);
    return plan ? [...policyRows(plan), row] : [row];
  };
  for await (const batch of listAll(dependencies.store, filter.workflow)) {
    const rows = await Promise.all(batch.map((run) => auditRun(dependencies, run, filter, plans)));
    yield rows
      .flat()
      .flatMap(withPolicy)
      .map((row) => klona(withoutUndefined(row)));
    // SQLite answers without a turn of the event loop, which a long export would otherwise keep to itself.
    await setImmediate();
  }
  // These come last, so a run that is pruned during the export is in one part or the other.
  yield* prunedRows(dependencies.store, filter);
}

async function* listAll(store: Store, workflow: string | undefined): AsyncGenerator<ListedRun[]> {
  let page = await store.runs({ workflow, limit: PAGE });
  const newest = page[0]?.id;
  for (;;) {
    for (let first = 0; first < page.length; first += RUNS_AT_ONCE) yield page.slice(first, first + RUNS_AT_ONCE);
    const after = page[PAGE - 1]?.id;
    if (after === undefined) return;
    page = await store.runs({ workflow, after, limit: PAGE });
    if (page.some(({ id }) => id === newest))
      throw new RemandError('store-unavailable', `the store cannot list the runs before ${after}: try again`);
  }
}

/** A run that cannot be read has a row whatever the filter, since nobody can tell what it would have matched. */
async function auditRun(
  { store, runs }: CallDependencies,
  { id: runId, workflow }: ListedRun,
  filter: RowFilter,
  plans: Map<string, Plan>,
): Promise<AuditRow[]> {
  const plan = (name: string): Plan => {
    const found = plans.get(name);
    if (!found) throw new Error('its manifest is missing');
    return found;
  };
  const read = async (): Promise<AuditRow[]> => {
    const stored = await readLog(store, runId);
    const events = stored.map((event, index) => readEvent(runId, event, index + 1));
    await loadPlans(store, runId, events, plans);
    try {
      if (events[0]?.type === 'run-started' && events[0].runId !== runId) throw new Error('it is that of another run');
      return rowsOfRun({ events, digests: chain(stored), plan }, filter);
    } catch (thrown) {
      throw damagedError(runId, thrown);
    }
  };
  try {
    return await runs.queue(runId).inspect(read);
  } catch (thrown) {
    if (isGone(thrown)) return [];
    if (!isUnreadable(thrown)) throw thrown;
    return [{ workflow, runId, type: 'damaged', detail: thrown.message, ref: writeRef({ runId, seq: 0 }) }];
  }
}

async function* prunedRows({ pruner }: Store, filter: RowFilter): AsyncGenerator<AuditRow[]> {
  for (let after: number | undefined = 0; pruner && after !== undefined; ) {
    const page = await pruner.prunedAfter(after, PAGE);
    after = page[PAGE - 1]?.position;
    yield page
      .map(({ run: { id, workflow, status, endedAt } }) => ({ at: endedAt, workflow, runId: id, status }))
      .filter((row) => isWanted(row, filter))
      .map((row) => ({ ...row, type: 'pruned' }));
  }
}

async function readLog(store: Store, runId: string): Promise<readonly unknown[]> {
  const tail = await store.read(runId, 0);
  if (!tail) throw unknownRun(runId);
  return tail.events;
}

/** Refuses a manifest that is missing, or is not the one that its name stands for. */
async function loadPlans(
  store: Store,
  runId: string,
  events: readonly unknown[],
  plans: Map<string, Plan>,
): Promise<void> {
  for (const event of events) {
    const name: unknown = Object(event).manifest;
    if (typeof name !== 'string' || plans.has(name)) continue;
    const stored = await store.manifest(runId, name);
    // Several runs are read at once, so another may have made the plan meanwhile.
    if (!plans.has(name)) plans.set(name, createPlan(readManifest(runId, stored, name), name));
  }
}
