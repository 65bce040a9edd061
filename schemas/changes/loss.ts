import { splitKey } from '../manifest/condition.js';
import type { Difference } from '../manifest/field.js';
import { isSameCondition } from '../manifest/field-types.js';
import type { ManifestNode } from '../manifest/manifest.js';
import { conditionOf, conditionOption } from '../manifest/nodes.js';
import { isItem, itemOf, keysReadBy, nodeOf, type Versions } from '../solver/versions.js';
import type { Witness } from '../solver/witness.js';
import { same } from '../values/json.js';
import type { Origin } from './change.js';

/**
 * One way in which the second of two versions is weaker than the first. What is stricter is found by looking for losses
 * with the versions swapped, so each has words for both.
 */
export interface Loss {
  /** The node that it is about, if that is not where it is written. */
  readonly label?: string;
  readonly origin: Origin;
  readonly weaker: string;
  /** For the change from the second version to the first. Absent if that would not be stricter. */
  readonly stricter?: string;
  readonly witness?: Witness;
}

/** For a node that is no scope: a run that gets as far as it starts it. */
export function alwaysRuns(node: ManifestNode): boolean {
  return !conditionOf(node) && node.scope === undefined;
}

/** Its time is counted from the nodes before it, as when a release is left to soak. */
export function isTimedWait(node: ManifestNode): boolean {
  return node.kind === 'wait' && node.forMs !== undefined;
}

/** Whether what follows the node waits for someone's or something's word, or for a time. */
export function isControl(node: ManifestNode): boolean {
  switch (node.kind) {
    case 'step':
      return node.suspend !== undefined;
    case 'check':
    case 'approval':
    case 'wait':
      return true;
    case 'each':
    case 'tool':
      return false;
  }
}

const MOST_NAMES = 5;

export function nameAll(names: readonly string[]): string {
  const more = names.length > MOST_NAMES ? [`${names.length - MOST_NAMES} more`] : [];
  return new Intl.ListFormat('en-GB').format([...names.slice(0, MOST_NAMES), ...more]);
}

/** Such as `directors now has quorum 1, not 2`. */
export function describeDifference(name: string, { field, option, before, after }: Difference): string {
  const what = option.join('.');
  if (field.role === 'wording') return `${name} has another ${what}`;
  if (field.role === 'schema') return `${name} has another schema for its ${what}`;
  const show = (value: NonNullable<unknown>): string => field.type?.show?.(value) ?? String(value);
  if (after === undefined || after === null) return `${name} no longer has ${what}`;
  if (field.fields) return `${name} now has ${what}`;
  return `${name} now has ${what} ${show(after)}${before === undefined || before === null ? '' : `, not ${show(before)}`}`;
}

/** The loss of a difference that is weaker in itself. */
export function lossOf(name: string, where: Omit<Origin, 'option'>, difference: Difference): Loss {
  const { option, before, after } = difference;
  return {
    origin: { ...where, option },
    weaker: describeDifference(name, difference),
    stricter: describeDifference(name, { ...difference, before: after, after: before }),
  };
}

/** The nearest edit that can make a node run for other values: its condition, or something that this reads. */
export function originOfSkip(versions: Versions, label: string): Origin {
  const suspects = new Set([label]);
  for (const node of suspects) {
    if (node === 'input') return originOfSchema(versions, node);
    const [old, now] = [versions.before.graph.find(node), versions.after.graph.find(node)];
    if (!old || !now || old.scope !== now.scope) return { node, option: [] };
    if (!isSameCondition(conditionOf(old), conditionOf(now))) return { node, option: [conditionOption(now)] };
    if (old.kind === 'each' && now.kind === 'each' && !same(old.over, now.over)) return { node, option: ['over'] };
    if (old.kind === 'tool' && now.kind === 'tool') {
      if (old.caller !== now.caller) return { node, option: [] };
      if (!versions.hasSameSchema(itemOf(node))) return { node, option: ['input'] };
      suspects.add(now.caller);
    }
    if (node !== label && !versions.hasSameSchema(node)) return originOfSchema(versions, node);
    const keys = keysReadBy(now).filter((key) => !versions.readsAlike(key, node));
    for (const key of keys) suspects.add(nodeOf(splitKey(versions.keyAt('after', key, node)).source));
    if (now.scope !== undefined && !versions.isSteady(now.scope)) suspects.add(now.scope);
  }
  return { node: label, option: [] };
}

export function originOfSchema(versions: Versions, source: string): Origin {
  if (source === 'input') return { option: ['input'] };
  if (isItem(source)) return originOfSkip(versions, nodeOf(source));
  const kind = versions.after.graph.find(source)?.kind;
  return { node: source, option: [kind === 'approval' ? 'form' : kind === 'wait' ? 'message' : 'output'] };
}
