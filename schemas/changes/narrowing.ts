import { distinctVariants } from '../solver/shape.js';
import { ARTIFACT_KEYWORD } from '../values/artifact.js';
import { DEFAULT_KEYWORD, type Member, type Variant } from '../values/json-schema.js';

export type Use = 'shown' | 'filled in';

/** A part of a value that says less under a new schema. */
export interface Narrowing {
  readonly path: string;
  readonly how: 'gone' | 'optional' | 'unbound' | 'open' | 'poorer';
}

/**
 * What a value could be relied on to have under one schema, and not under another. A default makes up for a field that
 * people are shown, but not for one that they had to fill in; and only there is a field with one choice a pledge.
 */
export function narrowingsOf(
  before: readonly Variant[],
  after: readonly Variant[],
  name: string,
  use: Use,
): Narrowing[] {
  const found: Narrowing[] = [];
  const seen: (readonly Variant[])[] = [];
  const pending = [{ old: before, now: after, path: name }];
  const isCertain = (member: Member | undefined): boolean =>
    member !== undefined && !member.schema.isUnknown && (member.required || (use === 'shown' && hasDefault(member)));

  for (const { old, now, path } of pending) {
    // A recursive schema comes back to the same pair.
    const both = [...old, ...now];
    if (seen.some((other) => other.length === both.length && other.every((each, at) => both[at]?.equals(each))))
      continue;
    seen.push(both);
    if (isFile(old) && !isFile(now)) found.push({ path, how: 'unbound' });
    if (use === 'filled in' && hasOneChoice(old) && !hasOneChoice(now)) found.push({ path, how: 'open' });
    if (isFile(old)) continue;
    if (isPoorer(old, now, use)) {
      found.push({ path, how: 'poorer' });
      continue;
    }

    for (const key of new Set(old.flatMap(({ properties }) => [...properties.keys()]))) {
      const [was = [], is = []] = [old, now].map((variants) =>
        variants.filter(({ type }) => type === 'object').map((variant) => variant.member(key)),
      );
      const inner = { old: variantsOf(was), now: variantsOf(is), path: `${path}.${key}` };
      if (inner.now.length === 0) found.push({ path: inner.path, how: 'gone' });
      else if (was.every(isCertain) && !is.every(isCertain)) found.push({ path: inner.path, how: 'optional' });
      else pending.push(inner);
    }
    const [oldItems, items] = [itemsOf(old), itemsOf(now)];
    if (oldItems.length > 0) pending.push({ old: oldItems, now: items, path: `${path}[]` });
  }
  return found;
}

/** Text that has become a flag or an empty object, say. What an object has lost is told field by field. */
function isPoorer(old: readonly Variant[], now: readonly Variant[], use: Use): boolean {
  if (now.length === 0 || old.every(({ type }) => type === 'object')) return false;
  const [was = 0, is = 0] = [old, now].map((variants) => Math.max(...variants.map(richnessOf)));
  if (use === 'shown' && was > 0 && hasOneChoice(now) && !hasOneChoice(old)) return true;
  return is < was && !now.some(({ type }) => old.some((variant) => variant.type === type));
}

/** How much a value of this type can say. */
function richnessOf({ type, properties, rest }: Variant): number {
  if (type === 'object') return properties.size > 0 || rest ? 3 : 0;
  return { null: 0, boolean: 1, integer: 2, number: 2, string: 3, array: 3 }[type];
}

function variantsOf(members: readonly (Member | undefined)[]): Variant[] {
  return distinctVariants(members.flatMap((member) => member?.schema.variants ?? []));
}

/** The items of lists and tuples, and the values of records. */
function itemsOf(variants: readonly Variant[]): Variant[] {
  const known = variants.filter(({ isUnknown }) => !isUnknown);
  const readers = known.flatMap((variant) => [
    variant.rest,
    ...Array.from({ length: variant.tupleLength }, (_, index) => variant.member(String(index))?.schema),
  ]);
  return distinctVariants(readers.flatMap((reader) => reader?.variants ?? []));
}

function hasDefault({ schema }: Member): boolean {
  return schema.keyword('default') !== undefined || schema.keyword(DEFAULT_KEYWORD) === true;
}

function isFile(variants: readonly Variant[]): boolean {
  return variants.some((variant) => variant.keyword(ARTIFACT_KEYWORD));
}

function hasOneChoice(variants: readonly Variant[]): boolean {
  return variants.length === 1 && variants[0]?.choices?.length === 1;
}
