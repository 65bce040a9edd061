import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import { digest } from '../../../schemas/values/digest.js';
import { type Fault, fitOf } from '../../../schemas/values/fit.js';
import type { Json, JsonObject, Path } from '../../../schemas/values/json.js';
import { type Plan, type StoredValue, valueId } from '../../machine/index.js';
import { describeIssues } from './parse.js';

/**
 * The values that stop a run from going on under `to`: by `valueId`, what is wrong with each. It reads only the
 * two manifests, so it runs none of the author's code.
 */
export function findIncompatible(values: readonly StoredValue[], from: Plan, to: Plan): Map<string, string> {
  const problems = new Map<string, string>();
  for (const stored of values) {
    if (!stored.counts || problems.has(valueId(stored))) continue;
    const faults = effectOfChange(stored, from, to)?.faults ?? [];
    const issues = faults.map(({ path, message }) => ({ path: [stored.part, ...path].join('.'), message }));
    if (issues.length > 0) problems.set(valueId(stored), describeIssues(issues));
  }
  return problems;
}

/** What a changed schema means for a value that was stored under the old one. */
export interface EffectOfChange {
  /** The stored value. A yes that was given before its approval had a form counts as an empty form. */
  readonly value: Json | undefined;
  /** The faults that it did not have before. */
  readonly faults: readonly Fault[];
  /** The missing parts that have gained a default. */
  readonly gaps: readonly Path[];
}

/** Undefined if the value's schema is as it was, or has gone. */
export function effectOfChange(stored: StoredValue, from: Plan, to: Plan): EffectOfChange | undefined {
  const schemaIn = ({ manifest, graph }: Plan): JsonObject | undefined =>
    storedSchemaOf(manifest, graph.find(stored.label), stored.part);
  const [old, current] = [schemaIn(from), schemaIn(to)];
  if (!current || (old && digestOf(old) === digestOf(current))) return undefined;
  const value = stored.part === 'form' && !old && stored.value === undefined ? {} : stored.value;
  const before = old && fitOf(old, value);
  const { faults, gaps } = fitOf(current, value, before?.faults);
  // A part that had a default and is missing all the same was taken out by a transform.
  const oldGaps = new Set(before?.gaps.map((path) => JSON.stringify(path)));
  return { value, faults, gaps: gaps.filter((path) => !oldGaps.has(JSON.stringify(path))) };
}

const digests = new WeakMap<JsonObject, string>();

/** A listing compares the same two schemas for each of its runs. */
function digestOf(schema: JsonObject): string {
  const known = digests.get(schema) ?? digest(schema);
  digests.set(schema, known);
  return known;
}
