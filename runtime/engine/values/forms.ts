import { z } from 'zod';
import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import type { Via } from '../../../schemas/run/events.js';
import type { Request } from '../../../schemas/run/views.js';
import { fitOf } from '../../../schemas/values/fit.js';
import { type Json, type JsonObject, same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { Plan, RunState } from '../../machine/index.js';
import { formOf, type LoadedWorkflow, pinOf, type WorkflowRegistry } from '../registry.js';
import { invalid, parseValue } from './parse.js';
import { parseGiven } from './remote.js';

// A run that needs migration, or that a changed schema has stopped, still takes answers and messages. The schema that it is pinned
// to is then not loaded, and its JSON Schema knows nothing of transforms and refinements, so it cannot stand in. The
// loaded code's schema parses the answer, and the result is taken only if the pinned schema could have given it too.

/** What is asked for, and where. */
interface Asked {
  readonly label: string;
  readonly part: 'form' | 'value' | 'message';
  /** The JSON Schema that whoever gives it was going by. */
  readonly shown: JsonObject | undefined;
  readonly via: Via | undefined;
  readonly prefill?: Json;
  readonly schemasIn: (loaded: LoadedWorkflow) => { schema?: z.core.$ZodType; json?: JsonObject };
}

/** Parses the form of a yes, or the value of a reply. */
export async function parseForm(
  given: unknown,
  request: Request,
  state: RunState,
  registry: WorkflowRegistry,
  via: Via | undefined,
): Promise<Json | undefined> {
  const { label, form: shown, prefill } = request;
  const part = request.kind === 'suspend' ? 'value' : 'form';
  const own = registry.find(state.plan.manifest.fingerprint);
  const isAsked = own ? formOf(own, request).schema !== undefined : shown !== undefined;
  if (!isAsked) {
    if (given === undefined) return undefined;
    throw invalid('answer-invalid', [{ path: part, message: `"${label}" asks for no ${part}` }]);
  }
  const raw = part === 'form' ? (given ?? {}) : given;
  return parseAsked(
    raw,
    { label, part, shown, via, prefill, schemasIn: (loaded) => formOf(loaded, request) },
    state,
    registry,
  );
}

export function parseMessage(
  given: unknown,
  label: string,
  state: RunState,
  registry: WorkflowRegistry,
  via: Via | undefined,
): Promise<Json | undefined> {
  const jsonIn = ({ graph }: Plan): JsonObject | undefined => {
    const node = graph.find(label);
    return node?.kind === 'wait' ? node.message : undefined;
  };
  const schemasIn: Asked['schemasIn'] = ({ workflow, plan }) => ({
    schema: workflow.schemas.nodes.get(label)?.message,
    json: jsonIn(plan),
  });
  return parseAsked(given, { label, part: 'message', shown: jsonIn(state.plan), via, schemasIn }, state, registry);
}

async function parseAsked(
  raw: unknown,
  asked: Asked,
  state: RunState,
  registry: WorkflowRegistry,
): Promise<Json | undefined> {
  const { label, part, shown, via, prefill } = asked;
  const pin = pinOf(state);
  const own = registry.find(pin.fingerprint);
  const loaded = own ?? registry.latest(pin);
  const { schema, json } = asked.schemasIn(loaded);
  const changed = (): RemandError => changedError(pin.id, asked, own);
  if (!schema || !json) throw changed();
  if (!own && shown && (await isMisread(raw, shown, json))) throw changed();
  const [pinned, current] = [state.plan, loaded.plan].map(({ manifest, graph }) =>
    storedSchemaOf(manifest, graph.find(label), part),
  );
  const parsed = await parseGiven(schema, raw, part, { via, given: json, stored: current, prefill });
  if (parsed.issues) throw invalid(part === 'message' ? 'message-invalid' : 'answer-invalid', parsed.issues);
  if (pinned && !same(pinned, current)) {
    const { faults, gaps } = fitOf(pinned, parsed.value);
    if (faults.length + gaps.length > 0) throw changed();
  }
  return parsed.value;
}

/** Whether an answer that fits the form that was shown would be refused by the new one, or lose a field to it. */
async function isMisread(raw: unknown, shown: JsonObject, current: JsonObject): Promise<boolean> {
  const given = await parseValue(z.unknown(), raw, '');
  if (given.issues) return false;
  const [before, after] = [fitOf(shown, given.value), fitOf(current, given.value)];
  return before.faults.length === 0 && (after.faults.length > 0 || after.extraKeys > before.extraKeys);
}

function changedError(runId: string, { label, part }: Asked, own: LoadedWorkflow | undefined): RemandError {
  const [given, schema] = part === 'message' ? ['message', 'schema'] : ['answer', 'form'];
  const what = `the ${given} was not taken: the ${schema} of "${label}" has changed`;
  return own
    ? new RemandError('value-incompatible', `${what}, and run ${runId} is stopped. Mend its schema or migrate it first`)
    : new RemandError('migration-needed', `${what} since run ${runId} began. Migrate the run (remand migrate) first`);
}
