import { z } from 'zod';
import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import type { Request } from '../../../schemas/run/views.js';
import { fitOf } from '../../../schemas/values/fit.js';
import { type Json, type JsonObject, same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { RunState } from '../../machine/index.js';
import { formOf, type LoadedWorkflow, pinOf, type WorkflowRegistry } from '../registry.js';
import { invalid, parseValue } from './parse.js';

// A run that needs migration, or that a changed schema has stopped, still takes answers. The schema that it is pinned
// to is then not loaded, and its JSON Schema knows nothing of transforms and refinements, so it cannot stand in. The
// loaded code's schema parses the answer, and the result is taken only if the pinned schema could have given it too.

/** Parses the form of a yes, or the value of a reply. */
export async function parseForm(
  given: unknown,
  request: Request,
  state: RunState,
  registry: WorkflowRegistry,
): Promise<Json | undefined> {
  const { label } = request;
  const part = request.kind === 'suspend' ? 'value' : 'form';
  const pin = pinOf(state);
  const own = registry.find(pin.fingerprint);
  const isAsked = own ? formOf(own, request).schema !== undefined : request.form !== undefined;
  if (!isAsked) {
    if (given === undefined) return undefined;
    throw invalid('answer-invalid', [{ path: part, message: `"${label}" asks for no ${part}` }]);
  }
  const loaded = own ?? registry.latest(pin);
  const { schema, json } = formOf(loaded, request);
  const changed = (): RemandError => changedError(request, own);
  if (!schema || !json) throw changed();
  const raw = part === 'form' ? (given ?? {}) : given;
  if (!own && request.form && (await isMisread(raw, request.form, json))) throw changed();
  const parsed = await parseValue(schema, raw, part);
  if (parsed.issues) throw invalid('answer-invalid', parsed.issues);
  const [pinned, current] = [state.plan, loaded.plan].map(({ manifest, graph }) =>
    storedSchemaOf(manifest, graph.find(label), part),
  );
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

function changedError({ runId, label }: Request, own: LoadedWorkflow | undefined): RemandError {
  const what = `the answer was not taken: the form of "${label}" has changed`;
  return own
    ? new RemandError('value-incompatible', `${what}, and run ${runId} is stopped. Mend its schema or migrate it first`)
    : new RemandError('migration-needed', `${what} since run ${runId} began. Migrate the run (remand migrate) first`);
}
