import { nameKey } from '../../../schemas/manifest/people.js';
import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import type { EventOf, Via } from '../../../schemas/run/events.js';
import { same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { Start } from '../../machine/index.js';
import { randomId } from '../ids.js';
import type { LoadedWorkflow } from '../registry.js';
import { digestOfGiven, invalid } from './parse.js';
import { isRemote, parseGiven } from './remote.js';

export interface ParsedStart extends Start {
  /** Why the input cannot begin a run. It may still repeat a start that a refinement let in at another time. */
  readonly inputError?: RemandError;
}

/** Throws `input-invalid` at once, unless the start has an id and so may be a repeat. */
export async function parseStart(
  { workflow, plan }: LoadedWorkflow,
  input: unknown,
  { id, by, via }: { id?: string; by?: string; via?: Via },
): Promise<ParsedStart> {
  const schema = workflow.schemas.input;
  const digestOf = (given: unknown): string | undefined => (id === undefined ? undefined : digestOfGiven(given));
  let inputDigest = digestOf(input);
  const source = { via, given: plan.manifest.input, stored: storedSchemaOf(plan.manifest, undefined, 'input') };
  let parsed = await parseGiven(schema, input, 'input', source);
  if (input === undefined && parsed.issues) {
    // Giving no input is giving an empty one, so that the fields that are missing get named.
    inputDigest = digestOf({});
    parsed = await parseGiven(schema, {}, 'input', source);
  }
  const start = { runId: id ?? `run-${randomId()}`, plan, inputDigest, by };
  if (!parsed.issues) return { ...start, input: parsed.value };
  const inputError = invalid('input-invalid', parsed.issues);
  if (inputDigest === undefined) throw inputError;
  return { ...start, inputError };
}

/** A start may be repeated. The digest recognises it even when a default, such as a fresh id, parses differently. */
export function checkRepeatedStart(started: EventOf<'run-started'>, start: ParsedStart, via: Via | undefined): void {
  const conflict = (what: string): RemandError =>
    new RemandError('run-conflict', `run ${start.runId} already exists, ${what}`);
  // This comes first, or the answer would tell a stranger whether they had guessed the input.
  if (isRemote(via) && nameKey(started.by ?? '') !== nameKey(start.by ?? ''))
    throw conflict('and you did not start it');
  if (started.workflow !== start.plan.manifest.name) throw conflict(`for the workflow "${started.workflow}"`);
  if (start.inputDigest !== undefined && start.inputDigest === started.inputDigest) return;
  if (start.inputError) throw start.inputError;
  if (!same(started.input, start.input)) throw conflict('with another input');
}
