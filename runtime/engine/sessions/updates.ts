import type { FilledValue } from '../../../schemas/run/events.js';
import { namePlace } from '../../../schemas/run/place.js';
import { groupBy } from '../../../schemas/values/group-by.js';
import { RemandError } from '../../errors.js';
import {
  findNode,
  idOf,
  needsUpdate,
  type Plan,
  planMigration,
  type RunState,
  type StoredValue,
  storedValues,
} from '../../machine/index.js';
import type { Runs, View } from '../log/runs.js';
import type { LoadedWorkflow } from '../registry.js';
import { findIncompatible } from '../values/compatibility.js';
import { fillDefaults } from '../values/defaults.js';

// Code may change a run's wording and schemas and keep its fingerprint. Before it uses the run, the stored values are
// held against its schemas, and one event pins the run to its manifest and fills in the defaults of new fields.

/** Call it from a view. The run may still need an update afterwards, if it stored a value meanwhile. */
export async function updateRun<Result>(
  runs: Runs,
  state: RunState,
  loaded: LoadedWorkflow,
  view: View<Result>,
): Promise<Result> {
  const { valueSeq, started } = state;
  const reason = whyStopped(state, loaded.plan);
  if (reason) throw new RemandError('value-incompatible', reason);
  const filled = await defaultsFor(state, loaded);
  return runs.send(started.runId, { type: 'update', plan: loaded.plan, filled, valueSeq }, view);
}

/** Reads a run once it has been updated to the code that `codeOf` gives for it, if it gives any. */
export function readUpdated<Result>(
  runs: Runs,
  runId: string,
  codeOf: (state: RunState) => LoadedWorkflow | undefined,
  view: View<Result>,
): Promise<Result> {
  const updated: View<Result> = (state, replica) => {
    const loaded = codeOf(state);
    return loaded && needsUpdate(state, loaded.plan) ? updateRun(runs, state, loaded, updated) : view(state, replica);
  };
  return runs.read(runId, updated);
}

/** For calls that only record what a person said, which a run that is stopped still takes. */
export function unlessStopped(state: RunState, loaded: LoadedWorkflow | undefined): LoadedWorkflow | undefined {
  return loaded && !whyStopped(state, loaded.plan) ? loaded : undefined;
}

/** Says why code with this manifest cannot go on with a run. Nothing is written, so mending the schema is enough. */
export function whyStopped(state: RunState, plan: Plan): string | undefined {
  const incompatible = needsUpdate(state, plan) ? incompatibleWith(state, plan) : undefined;
  const [first] = incompatible ?? [];
  if (!incompatible || !first) return undefined;
  const [id, problem] = first;
  const name = namePlace(state.nodes.get(id) ?? { label: id.replace(/#\d+$/, '') });
  const what = id === 'input' ? 'its stored input' : `the stored value of ${name}`;
  const migration = `, or migrate the run (remand migrate) to redo ${name} and all that follows it, approvals too`;
  const help = canMigrate(state, plan, incompatible) ? migration : ', or cancel the run';
  return `run ${state.started.runId} is stopped, unchanged: ${what} no longer fits its schema (${problem}); make the schema accept it${help}`;
}

function canMigrate(state: RunState, plan: Plan, incompatible: ReadonlyMap<string, string>): boolean {
  try {
    return planMigration(state, { type: 'migrate', plan, incompatible, filled: [] }).voided.length > 0;
  } catch (thrown) {
    if (thrown instanceof RemandError) return false;
    throw thrown;
  }
}

/** Why each value that counts does not fit, by `valueId`. */
export function incompatibleWith(state: RunState, plan: Plan): Map<string, string> {
  return new Map(valuesByPlan(state).flatMap(([from, values]) => [...findIncompatible(values, from, plan)]));
}

/**
 * In a migration, the values of `voided` nodes no longer count: they are only offered as `previous`, and only if they
 * fit. A message that no wait has used is likewise kept only if it fits.
 */
export async function defaultsFor(
  state: RunState,
  loaded: LoadedWorkflow,
  voided?: ReadonlySet<string>,
): Promise<FilledValue[]> {
  const demote = (value: StoredValue): StoredValue =>
    voided && (value.sent !== undefined || voided.has(idOf(value))) ? { ...value, counts: false } : value;
  const filling = valuesByPlan(state).map(([from, values]) => fillDefaults(values.map(demote), from, loaded));
  return (await Promise.all(filling)).flat();
}

/** The stored values, under the manifest whose schemas took them. */
function valuesByPlan(state: RunState): [Plan, StoredValue[]][] {
  const planOf = (value: StoredValue): Plan => {
    const node = value.part === 'output' ? findNode(state, value) : undefined;
    return (node && state.parsedUnder.get(node)) ?? state.plan;
  };
  return groupBy(storedValues(state), planOf).map((values) => [planOf(values[0]), values]);
}
