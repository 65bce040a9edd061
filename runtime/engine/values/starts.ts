import { z } from 'zod';
import type { EventOf } from '../../../schemas/run/events.js';
import { digest } from '../../../schemas/values/digest.js';
import { same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { Start } from '../../machine/index.js';
import { randomId } from '../ids.js';
import type { LoadedWorkflow } from '../registry.js';
import { invalid, parseValue } from './parse.js';

export async function parseStart(
  { workflow, plan }: LoadedWorkflow,
  input: unknown,
  { id, by }: { id?: string; by?: string },
): Promise<Start> {
  const schema = workflow.schemas.input;
  // Giving no input is giving an empty one, so that the fields that are missing get named.
  const isOmitted = input === undefined && !(await z.safeParseAsync(schema, undefined)).success;
  const raw = isOmitted ? {} : input;
  const parsed = await parseValue(schema, raw, 'input');
  if (parsed.issues) throw invalid('input-invalid', parsed.issues);
  const inputDigest = id === undefined ? undefined : digest(raw);
  return { runId: id ?? `run-${randomId()}`, plan, input: parsed.value, inputDigest, by };
}

/** A start may be repeated. The digest recognises it even when a default, such as a fresh id, parses differently. */
export function checkRepeatedStart(started: EventOf<'run-started'>, start: Start): void {
  const conflict = (what: string): RemandError =>
    new RemandError('run-conflict', `run ${start.runId} already exists, ${what}`);
  if (started.workflow !== start.plan.manifest.name) throw conflict(`for the workflow "${started.workflow}"`);
  if (started.inputDigest !== start.inputDigest && !same(started.input, start.input))
    throw conflict('with another input');
}
