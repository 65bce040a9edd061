import { child, isJsonObject, type Json, same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { StoredValue } from '../../machine/index.js';
import type { LoadedWorkflow } from '../registry.js';
import { describeIssues, parseValue } from './parse.js';

/** Gives a stored value as today's schemas read it. */
export type Reader = (label: string, part: StoredValue['part'], stored: Json | undefined) => Json | undefined;

interface Reading {
  /** Why a value that counts no longer parses, by label or `input`. */
  readonly incompatible: Map<string, string>;
  readonly read: Reader;
}

/** Parses what a run has stored with the schemas of the code that is about to use it. */
export async function reparse({ workflow }: LoadedWorkflow, values: readonly StoredValue[]): Promise<Reading> {
  const incompatible = new Map<string, string>();
  const changed = new Map<string, { stored?: Json; current?: Json }>();
  for (const { label, part, value: stored, counts } of values) {
    const schema = part === 'input' ? workflow.schemas.input : workflow.schemas.nodes.get(label)?.[part];
    if (!schema) continue;
    const parsed = await parseValue(schema, part === 'form' ? (stored ?? {}) : stored, part);
    if (parsed.issues && counts) incompatible.set(label, describeIssues(parsed.issues));
    const current = parsed.issues ? undefined : withDefaults(stored, parsed.value);
    if (current !== stored) changed.set(`${part} ${label}`, { stored, current });
  }
  const read: Reader = (label, part, stored) => {
    const entry = changed.size > 0 ? changed.get(`${part} ${label}`) : undefined;
    return entry && same(entry.stored, stored) ? entry.current : stored;
  };
  return { incompatible, read };
}

/** Stops a run whose values its code can no longer read. Nothing is written, so mending the schema is enough. */
export function requireCompatible(runId: string, { incompatible, read }: Reading): Reader {
  const [first] = incompatible;
  if (!first) return read;
  const [label, problem] = first;
  const what = label === 'input' ? 'its stored input' : `the stored value of "${label}"`;
  const help = label === 'input' ? '' : `, or migrate the run to redo "${label}"`;
  const message = `run ${runId} is stopped, unchanged: ${what} no longer parses (${problem}); make the schema accept it${help}`;
  throw new RemandError('value-incompatible', message);
}

/** What was stored stays as it was, so a restart changes nothing; only what a newer schema adds is filled in. */
function withDefaults(stored: Json | undefined, parsed: Json | undefined): Json | undefined {
  if (stored === undefined) return parsed;
  if (Array.isArray(stored)) {
    const items = stored.map((item, index) => withDefaults(item, child(parsed, String(index))) ?? null);
    return items.every((item, index) => item === stored[index]) ? stored : items;
  }
  if (!isJsonObject(stored) || !isJsonObject(parsed)) return stored;
  const added = Object.entries(parsed).flatMap(([key, value]): [string, Json][] => {
    const filled = withDefaults(child(stored, key), value);
    return filled === undefined || filled === child(stored, key) ? [] : [[key, filled]];
  });
  return added.length === 0 ? stored : { ...stored, ...Object.fromEntries(added) };
}
