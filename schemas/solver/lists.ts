import { splitKey } from '../manifest/condition.js';
import { type Json, same } from '../values/json.js';
import { keyItems } from '../values/keys.js';
import { type Case, casesOf } from './cases.js';
import { mayHaveNoItems } from './shape.js';
import { SIDES, type Side, type Versions } from './versions.js';

// Items do not read each other, so a search follows one item of each scope. These are the ways in which the lists of
// two versions can stand to that item.

export type Listing = 'with' | 'without' | 'empty';

/** Its values are the item, if the list is written in place. */
export interface ListCase extends Case {
  readonly list: Readonly<Record<Side, Listing>>;
}

/** Nothing if the version lacks the scope. */
function overOf(versions: Versions, side: Side, scope: string): string | Json[] | undefined {
  const node = versions[side].graph.find(scope);
  return node?.kind === 'each' ? node.over : undefined;
}

function isTool(versions: Versions, scope: string): boolean {
  return SIDES.some((side) => versions[side].graph.find(scope)?.kind === 'tool');
}

/** Whether the items are known, so that no schema has to stand for them. */
export function isInPlace(versions: Versions, scope: string): boolean {
  return !isTool(versions, scope) && SIDES.every((side) => typeof overOf(versions, side, scope) !== 'string');
}

export function listCasesOf(versions: Versions, scope: string): ListCase[] {
  if (isTool(versions, scope)) return casesOfCalls(scope);
  if (isInPlace(versions, scope)) return casesInPlace(versions, scope);
  const [was, is] = SIDES.map((side) => overOf(versions, side, scope));
  const nameOf = (over: typeof was): string => (typeof over === 'string' ? over : `the list of ${scope}`);
  const caseOf = (before: Listing, after: Listing, words?: string): ListCase => ({
    before: undefined,
    after: undefined,
    list: { before: was ? before : 'empty', after: is ? after : 'empty' },
    words,
  });
  const isOneList = !was || !is || same(was, is);
  const [wasEmpty, isEmpty] = SIDES.map((side) => canBeEmpty(versions, side, overOf(versions, side, scope)));
  const isNew = isOneList && !wasEmpty;
  const none = isEmpty ? [{ ...caseOf('empty', 'empty', `an empty ${nameOf(is ?? was)}`), isNew }] : [];
  const cause = isOneList && was && is ? whyOtherItems(versions, is) : undefined;
  if (isOneList && cause === undefined) return [caseOf('with', 'with'), ...none];
  const onlyIn = (one: typeof was, other: typeof was): string =>
    cause ?? `an item of ${nameOf(one)} that is not in ${nameOf(other)}`;
  const lacking = (mayBeEmpty?: boolean): Listing[] => (mayBeEmpty ? ['without', 'empty'] : ['without']);
  return [
    caseOf('with', 'with'),
    ...lacking(isEmpty).map((after) => caseOf('with', after, onlyIn(was, is))),
    ...lacking(wasEmpty).map((before) => caseOf(before, 'with', onlyIn(is, was))),
    ...none,
  ];
}

/** A handler makes the same calls in both versions, or none. */
function casesOfCalls(tool: string): ListCase[] {
  const values = { before: undefined, after: undefined };
  return [
    { ...values, list: { before: 'with', after: 'with' } },
    { ...values, list: { before: 'empty', after: 'empty' }, words: `a run with no call of ${tool}` },
  ];
}

/** One path can lead to two lists: if their defaults differ, or if they are the outputs of a scope whose lists do. */
function whyOtherItems(versions: Versions, over: string | Json[]): string | undefined {
  if (typeof over !== 'string') return undefined;
  const { source } = splitKey(over);
  if (overOf(versions, 'after', source)) {
    return listCasesOf(versions, source).find(({ list }) => list.before !== list.after)?.words;
  }
  const omitted = casesOf(versions, over, []).find((each) => each.omitted !== undefined)?.omitted;
  return omitted && `an omitted ${omitted}`;
}

function canBeEmpty(versions: Versions, side: Side, over: string | Json[] | undefined): boolean {
  return typeof over === 'string' ? mayHaveNoItems(versions.shapeOf(side, over)) : !over?.length;
}

/** An item is the same one in both lists if it has the same key. The old list is read with the new `key` if it can be. */
function casesInPlace(versions: Versions, scope: string): ListCase[] {
  const keys = SIDES.map((side) => versions[side].graph.find(scope)).map((node) =>
    node?.kind === 'each' ? node.key : undefined,
  );
  const [was, is] = SIDES.map((side, index) => {
    const over = overOf(versions, side, scope);
    const readings = [keys[1], keys[index]].map((key) => keyItems(Array.isArray(over) ? over : [], key));
    return readings.find((items) => items instanceof Map) ?? new Map<string, Json>();
  });
  const listing = (items: typeof was, key: string): Listing =>
    items?.has(key) ? 'with' : items?.size ? 'without' : 'empty';
  const cases = [...new Set([...(was?.keys() ?? []), ...(is?.keys() ?? [])])].map((key) => ({
    before: was?.get(key),
    after: is?.get(key),
    list: { before: listing(was, key), after: listing(is, key) },
    words: `the item ${JSON.stringify(key)}`,
  }));
  return cases.length > 0
    ? cases
    : [{ before: undefined, after: undefined, list: { before: 'empty', after: 'empty' } }];
}
