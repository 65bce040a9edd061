import { keysOfCondition, splitKey } from '../manifest/condition.js';
import type { ManifestNode } from '../manifest/manifest.js';
import { includesPart } from '../manifest/subject.js';
import { isInPlace } from '../solver/lists.js';
import { negate } from '../solver/satisfy.js';
import { fieldsOf } from '../solver/shape.js';
import { isItem, nodeOf, type Side, type Versions } from '../solver/versions.js';
import { type Claim, type Claims, findWitness } from '../solver/witness.js';
import { type JsonObject, same } from '../values/json.js';
import { readSchema } from '../values/json-schema.js';
import { remembered } from '../values/remembered.js';
import type { Origin } from './change.js';
import { type Loss, originOfSchema, originOfSkip } from './loss.js';
import { type Narrowing, narrowingsOf, type Use } from './narrowing.js';
import { holdsAt, type Shown, shownAt } from './shown.js';

// Whether a person now decides on less information: they are shown less, or have to say less.

type Pair = Versions['pairs'][number];

const WORDS: Record<Use, Record<Narrowing['how'], readonly [weaker: string, stricter: string]>> = {
  shown: {
    gone: ['no longer shows', 'now shows'],
    optional: ['may now be asked without', 'now always shows'],
    unbound: ['is no longer bound to the file', 'is now bound to the file'],
    open: ['now shows other values of', 'now shows one value of'],
    poorer: ['now shows less in', 'now shows more in'],
  },
  'filled in': {
    gone: ['no longer asks for', 'now asks for'],
    optional: ['no longer requires', 'now requires'],
    unbound: ['no longer takes a file for', 'now takes a file for'],
    open: ['now takes other answers for', 'now takes one answer for'],
    poorer: ['now asks for less in', 'now asks for more in'],
  },
};

export function lossesOfSubjects(versions: Versions): Loss[] {
  const isAsked = (side: Side, { kind, label }: ManifestNode): boolean =>
    kind === 'approval' || holdsAt(versions[side], label).length > 0;
  const unchanged = unchangedUpTo(versions);
  const hasSameRules = same(versions.before.manifest.rules, versions.after.manifest.rules);
  return versions.pairs.flatMap((pair) => {
    const isUnchanged = hasSameRules && unchanged.has(pair.after.label) && same(pair.before, pair.after);
    const mayHaveLost =
      !isUnchanged &&
      (pair.after.kind !== 'approval' || pair.before.scope === pair.after.scope) &&
      isAsked('before', pair.before) &&
      isAsked('after', pair.after);
    return [...(mayHaveLost ? lossesOfSubject(versions, pair) : []), ...lossesOfQuestion(pair)];
  });
}

/** The nodes up to which both versions have the same order and values, which spares a search at each. */
function unchangedUpTo(versions: Versions): Set<string> {
  const unchanged = new Set<string>();
  for (const { after: node } of versions.hasSameSchema('input') ? versions.pairs : []) {
    const { label } = node;
    const needs = versions.after.graph.parents(label);
    const isSame =
      same(versions.before.graph.parents(label), needs) && versions.isSteady(label) && versions.hasSameSchema(label);
    if (isSame && needs.every((need) => unchanged.has(need))) unchanged.add(label);
  }
  return unchanged;
}

function lossesOfSubject(versions: Versions, pair: Pair): Loss[] {
  const { label, kind } = pair.after;
  const asker = kind === 'approval' ? label : `the hold of ${label}`;
  const [was, is] = [shownAt(versions, 'before', pair.before), shownAt(versions, 'after', pair.after)];
  const related = { before: bySource(was), after: bySource(is) };
  const sees = (claims: Claims, side: Side, part: string): Claim => {
    const wholes = related[side](part).filter(({ name }) => includesPart(name, part));
    const isShown = { any: wholes.map(({ when }) => when(claims)) };
    return { all: [isShown, claims.has(side, part)] };
  };
  const parts = new Set(was.flatMap(({ name }) => partsOf(versions, name, related.after(name))));
  return [...parts].flatMap((part): Loss[] => {
    const { source } = splitKey(part);
    const isAsked = (claims: Claims): Claim => ({
      all: [claims.runs('before', label), claims.runs('after', label), sees(claims, 'before', part)],
    });
    const witness = findWitness(versions, (claims) => ({
      all: [isAsked(claims), negate(sees(claims, 'after', part))],
    }));
    if (witness) {
      const origin = originOfHiding(versions, pair, part, related.after(part));
      // The values that have it asked at all are no news.
      const isEver = findWitness(versions, (claims) => ({ all: [isAsked(claims), sees(claims, 'after', part)] }));
      return [
        { ...lossOfPart(asker, 'shown', { path: part, how: 'gone' }, origin), label, witness: isEver && witness },
      ];
    }
    if (versions.hasSameSchema(source) || !findWitness(versions, isAsked)) return [];
    const [old, now] = [versions.shapeOf('before', part), versions.shapeOf('after', part)];
    // The schema of a list that is written in place is read from its values, so a shorter list has fewer choices.
    const isListed = isItem(source) && isInPlace(versions, nodeOf(source));
    const narrowings = isListed ? [] : narrowingsOf(old.variants, now.variants, part, 'shown');
    if (now.optional && !old.optional && !isListed) narrowings.push({ path: part, how: 'optional' });
    return narrowings.map((each) => ({ ...lossOfPart(asker, 'shown', each, originOfSchema(versions, source)), label }));
  });
}

/** Looks up what is shown of the same source as a name. A question after a wide fan shows thousands. */
function bySource(shown: readonly Shown[]): (name: string) => readonly Shown[] {
  const groups = new Map<string, Shown[]>();
  for (const each of shown) remembered(groups, splitKey(each.name).source, () => []).push(each);
  return (name) => groups.get(splitKey(name).source) ?? [];
}

/** An object counts as its fields if it has none, or if the new subject picks some of them. */
function partsOf(versions: Versions, name: string, shown: readonly Shown[]): string[] {
  const shape = versions.shapeOf('before', name);
  const fields = fieldsOf(shape);
  const isClosed = shape.variants.every(({ type, rest }) => type === 'object' && !rest);
  const isPicked = shown.some((other) => other.name !== name && includesPart(name, other.name));
  const isSplit = isClosed && (isPicked || fields.length === 0) && !fields.some((field) => field.includes('.'));
  return isSplit ? fields.flatMap((field) => partsOf(versions, `${name}.${field}`, shown)) : [name];
}

function originOfHiding(versions: Versions, pair: Pair, part: string, shown: readonly Shown[]): Origin {
  const { source } = splitKey(part);
  const { label } = pair.after;
  const isNamed = shown.some(({ name }) => includesPart(name, part));
  const hasSource = source === 'input' || versions.after.graph.find(nodeOf(source)) !== undefined;
  if (hasSource && versions.shapeOf('after', part).variants.length === 0) return originOfSchema(versions, source);
  if (isNamed && source !== 'input' && !versions.isSteady(nodeOf(source)))
    return originOfSkip(versions, nodeOf(source));
  if (pair.before.kind !== 'approval' || pair.after.kind !== 'approval') return { node: label, option: [] };
  const wasReason = keysOfCondition(pair.before.waiveWhen).some((key) =>
    includesPart(versions.keyAt('before', key, label), part),
  );
  return { node: label, option: [wasReason && !pair.before.about && !pair.after.about ? 'waiveWhen' : 'about'] };
}

function lossesOfQuestion({ before: old, after: node }: Pair): Loss[] {
  const { label } = node;
  const compare = (use: Use, option: string[], before?: JsonObject, after?: JsonObject): Loss[] => {
    if (!before || same(before, after)) return [];
    const path = option.at(-1) ?? '';
    const narrowings: Narrowing[] = after
      ? narrowingsOf(readSchema(before).variants, readSchema(after).variants, path, use)
      : [{ path: `a ${path}`, how: 'gone' }];
    return narrowings.map((each) => lossOfPart(label, use, each, { node: label, option }));
  };
  if (old.kind === 'approval' && node.kind === 'approval') return compare('filled in', ['form'], old.form, node.form);
  if (old.kind === 'wait' && node.kind === 'wait') {
    return node.message ? compare('filled in', ['message'], old.message, node.message) : [];
  }
  if (old.kind !== 'step' || node.kind !== 'step' || !old.suspend || !node.suspend) return [];
  return [
    ...compare('shown', ['suspend', 'detail'], old.suspend.detail, node.suspend.detail),
    ...compare('filled in', ['suspend', 'value'], old.suspend.value, node.suspend.value),
  ];
}

function lossOfPart(asker: string, use: Use, { path, how }: Narrowing, origin: Origin): Loss {
  const [weaker, stricter] = WORDS[use][how];
  return { origin, weaker: `${asker} ${weaker} ${path}`, stricter: `${asker} ${stricter} ${path}` };
}
