import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import type { Place, Via } from '../../../schemas/run/events.js';
import { namePlace } from '../../../schemas/run/place.js';
import type { Migration, Run } from '../../../schemas/run/views.js';
import type { Json } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import {
  allowedChanges,
  changesOf,
  findNode,
  idOf,
  isInDoubt,
  type NodeState,
  planMigration,
  type RunState,
} from '../../machine/index.js';
import type { Transaction } from '../log/transaction.js';
import { type LoadedWorkflow, pinOf, type WorkflowRegistry } from '../registry.js';
import { defaultsFor, incompatibleWith, readUpdated, unlessStopped } from '../sessions/updates.js';
import { describeIssues, invalid, parseValue } from '../values/parse.js';
import { parseGiven } from '../values/remote.js';
import type { CallDependencies } from './dependencies.js';
import { showDriven, writeAndDrive } from './driving.js';
import { parseOptions } from './options.js';

// The calls that get a run going again.

export async function retryRun(dependencies: CallDependencies, runId: string, options: unknown): Promise<Run> {
  const { runs, registry } = dependencies;
  const { by, drive } = parseOptions.retry(options);
  // A run that could not be driven afterwards stays as it is.
  const codeOf = (state: RunState): LoadedWorkflow | undefined => {
    if (state.end?.isOver) return undefined;
    return drive
      ? registry.driver(pinOf(state))
      : returnedValues(state).length > 0
        ? registry.own(pinOf(state))
        : undefined;
  };
  const outputs = await readUpdated(runs, runId, codeOf, (state) => parseReturnedAgain(state, codeOf(state)));
  const decide = (transaction: Transaction): boolean => {
    transaction.run({ type: 'retry', by, outputs });
    return drive;
  };
  return writeAndDrive(dependencies, runId, { starts: 'reading', decide }, showDriven(dependencies, drive));
}

/** What irreversible steps returned that did not fit their schemas. */
function returnedValues({ failed }: RunState): [node: NodeState, value: Json][] {
  return [...failed].filter(isInDoubt).flatMap((node): [NodeState, Json][] => {
    const value = node.current.returned?.value;
    return value === undefined ? [] : [[node, value]];
  });
}

async function parseReturnedAgain(
  state: RunState,
  loaded: LoadedWorkflow | undefined,
): Promise<Map<string, Json | undefined>> {
  const { runId } = state.started;
  const outputs = new Map<string, Json | undefined>();
  for (const [node, returned] of loaded ? returnedValues(state) : []) {
    const schema = loaded?.workflow.schemas.nodes.get(node.label)?.output;
    const parsed = schema
      ? await parseValue(schema, structuredClone(returned), 'output')
      : { value: undefined, issues: undefined };
    if (parsed.issues) {
      const message = `${namePlace(node)} of run ${runId} has taken effect, and what it returned still does not fit (${describeIssues(parsed.issues)}): make the schema accept it, or resolve the step as done with an output that fits`;
      throw new RemandError('in-doubt', message, { issues: parsed.issues });
    }
    outputs.set(node.id, parsed.value);
  }
  return outputs;
}

export async function resolveStep(
  { runs, registry, show }: CallDependencies,
  runId: string,
  label: unknown,
  options: unknown,
  via: Via | undefined,
): Promise<Run> {
  const { by, done, item, output: given } = parseOptions.resolve(options);
  if (typeof label !== 'string') throw new RemandError('option-invalid', 'expected the label of a step, as a string');
  if (!done && given !== undefined)
    throw invalid('option-invalid', [{ path: 'output', message: 'a step that is not done has none' }]);
  const codeOf = (state: RunState): LoadedWorkflow | undefined =>
    done ? schemasToResolve(registry, state, { label, item }) : undefined;
  const output = await readUpdated(
    runs,
    runId,
    (state) => unlessStopped(state, codeOf(state)),
    async (state) => {
      const node = findNode(state, { label, item });
      const loaded = codeOf(state);
      const schema = loaded?.workflow.schemas.nodes.get(label)?.output;
      if (!schema && given !== undefined && node && isInDoubt(node)) {
        throw invalid('option-invalid', [{ path: 'output', message: `"${label}" has no output` }]);
      }
      if (!schema || !loaded) return undefined;
      const stored = storedSchemaOf(loaded.plan.manifest, loaded.plan.graph.find(label), 'output');
      const parsed = await (given === undefined
        ? parseValue(schema, structuredClone(node?.current.returned?.value), 'output')
        : parseGiven(schema, given, 'output', { via, given: stored, stored }));
      if (parsed.issues) throw invalid('option-invalid', parsed.issues);
      return parsed.value;
    },
  );
  const decide = (transaction: Transaction): void => {
    transaction.requireRoom('option-invalid', 'output', output);
    transaction.run({ type: 'resolve', label, item, by, done, output });
  };
  return runs.write(runId, { decide }, show);
}

/** The code whose schema parses the output of a step in doubt. A step without an output needs none. */
function schemasToResolve(registry: WorkflowRegistry, state: RunState, place: Place): LoadedWorkflow | undefined {
  const node = findNode(state, place);
  if (!node || !isInDoubt(node)) return undefined;
  const pin = pinOf(state);
  // A run that is over cannot be migrated, and nothing will read this output.
  if (state.end?.isOver && registry.needsMigration(pin)) return registry.latest(pin);
  const { manifest, graph } = state.plan;
  return storedSchemaOf(manifest, graph.find(place.label), 'output')
    ? registry.own(pin)
    : registry.find(pin.fingerprint);
}

export async function migrateRun(
  { runs, registry }: CallDependencies,
  runId: string,
  options: unknown,
): Promise<Migration> {
  const { by, dryRun, allowWeaker } = parseOptions.migrate(options);
  // Working out the defaults takes time, and the run may store another value meanwhile.
  for (;;) {
    const { command, valueSeq, planned } = await runs.read(runId, async (state) => {
      const { valueSeq } = state;
      const loaded = registry.latest(pinOf(state));
      const draft = {
        type: 'migrate',
        plan: loaded.plan,
        incompatible: incompatibleWith(state, loaded.plan),
        filled: [],
        by,
        allowWeaker,
      } as const;
      const planned = { ...planMigration(state, draft), changes: dryRun ? changesOf(state, loaded.plan) : [] };
      const filled = dryRun ? [] : await defaultsFor(state, loaded, new Set(planned.voided.map(idOf)));
      return { command: { ...draft, filled }, valueSeq, planned };
    });
    if (dryRun) return { ...planned, dryRun };
    let done: typeof planned | undefined;
    const decide = (transaction: Transaction): void => {
      const { state } = transaction;
      const isCurrent = state.valueSeq === valueSeq;
      done = isCurrent ? { ...planMigration(state, command), changes: allowedChanges(state, command) } : undefined;
      if (done) transaction.run(command);
    };
    const result = await runs.write(runId, { decide }, () => done);
    if (result) return { ...result, dryRun };
  }
}
