import { type Operators, type Scalar, splitKey } from '../manifest/condition.js';
import { boundsCheckOf } from '../values/bounds.js';
import { child, type Json, same } from '../values/json.js';
import { DEFAULT_KEYWORD, readSchema, type SchemaReader, type Variant } from '../values/json-schema.js';
import { BOUNDS, samplesOf } from './samples.js';
import type { Value } from './satisfy.js';
import type { Shape } from './shape.js';
import { isFormat1, type Side, type Versions } from './versions.js';

/** One thing that a person or a handler can give under a key, as each version of the workflow reads it. */
export interface Case extends Readonly<Record<Side, Value>> {
  /** The old schema refused it. */
  readonly isNew?: boolean;
  /** The path that was left out, so that each version filled in its own default. */
  readonly omitted?: string;
  /** How a witness puts it, if it is not a value under a key. */
  readonly words?: string;
}

/** Each key of a path into a recursive union multiplies its branches. */
const MOST_BRANCHES = 100;

/** What parsing puts under a key when a part of its path is left out. */
type Fallback = { value: Value } | 'varies' | 'refused';

/** Cases that stand for all that the new schema allows under a key, as far as these tests can tell them apart. */
export function casesOf(versions: Versions, key: string, tests: readonly (Scalar | Operators)[]): Case[] {
  const { source, path } = splitKey(key);
  const old = versions.shapeOf('before', key);
  const now = versions.shapeOf('after', key);
  const [wasThere, isThere] = [old.variants.length > 0, now.variants.length > 0];
  const isChanged = wasThere && isThere && !versions.hasSameSchema(source);
  const samples = samplesOf((isThere ? now : old).variants, [...tests, ...(isChanged ? limitsOf(old) : [])]);
  const cases: Case[] = samples.map((value) => ({
    before: wasThere ? value : undefined,
    after: isThere ? value : undefined,
    isNew: isChanged && !old.variants.some((variant) => allows(variant, value)),
  }));
  if (cases.length === 0 || (isThere ? now : old).optional) {
    cases.push({ before: undefined, after: undefined, isNew: isChanged && !old.optional });
  }
  if (!isChanged) return cases;
  const was = fallbacksOf(versions, 'before', key);
  const valuesOf = (each: Exclude<Fallback, 'refused'>): Value[] => (each === 'varies' ? samples : [each.value]);
  for (const [depth, fallback] of fallbacksOf(versions, 'after', key).entries()) {
    const former = was[depth] ?? 'refused';
    // Where it had to be given, a new default is only a value that could be given, and so a case already.
    if (former === 'refused' || fallback === 'refused' || same(former, fallback)) continue;
    // Format 1 did not mark a default that varies.
    if ([former, fallback].includes('varies') && [versions.before, versions.after].some(isFormat1)) continue;
    const omitted = [source, ...path.slice(0, depth)].join('.');
    for (const before of valuesOf(former)) {
      for (const after of valuesOf(fallback)) cases.push({ before, after, omitted });
    }
  }
  return cases;
}

/** Tests that tell what a schema allows from what it does not. */
function limitsOf({ variants }: Shape): (Scalar | Operators)[] {
  const limits = variants.flatMap((variant) => [
    ...(variant.choices ?? []),
    ...BOUNDS.flatMap((bound) => variant.keywords(bound)),
  ]);
  return limits.filter((limit) => typeof limit === 'string' || typeof limit === 'number');
}

/** A sample of text is made up, so its length and pattern say nothing. */
function allows(variant: Variant, value: Json): boolean {
  return variant.admits(value) && (typeof value !== 'number' || boundsCheckOf(variant)(value).length === 0);
}

/** One for each part of the path that could be left out, from the whole value down to the key itself. */
function fallbacksOf(versions: Versions, side: Side, key: string): Fallback[] {
  const { source, path } = splitKey(key);
  const given = versions.schemaOf(side, source, 'given');
  let members: { schema: SchemaReader; required: boolean }[] = given
    ? [{ schema: readSchema(given.schema), required: !given.optional }]
    : [];
  return [...path, ''].map((next, depth) => {
    const here = members;
    members = here.flatMap(({ schema }) => schema.members(next)).slice(0, MOST_BRANCHES);
    const written = here.map(({ schema }) => schema.keyword('default')).find((value) => value !== undefined);
    if (written !== undefined) return { value: path.slice(depth).reduce<Value>(child, written) };
    if (here.some(({ schema }) => schema.keyword(DEFAULT_KEYWORD))) return 'varies';
    return here.every(({ required }) => required) ? 'refused' : { value: undefined };
  });
}
