import { type AnyFields, type Difference, differencesOf } from '../manifest/field.js';
import { fieldsOfNode, fieldsOfRule, WORKFLOW_FIELDS } from '../manifest/fields.js';
import { isIrreversible } from '../manifest/nodes.js';
import { isInPlace } from '../solver/lists.js';
import { isFormat1, SIDES, type Versions } from '../solver/versions.js';
import { same } from '../values/json.js';
import type { Origin } from './change.js';
import { describeDifference } from './loss.js';
import { successorsOf } from './rules.js';

/** Something that is written differently, whatever its effect. */
export interface Edit {
  readonly origin: Origin;
  readonly message: string;
}

type Where = Omit<Origin, 'option'>;

export function editsOf(versions: Versions): Edit[] {
  const { before, after, pairs } = versions;
  const successors = successorsOf(versions);
  const followed = new Set(successors.values());
  const whole = (where: Where, message: string): Edit => ({
    origin: { ...where, option: [] },
    message,
  });
  // Format 1 wrote the same schema in other words.
  const comparesSchemas = isFormat1(before) === isFormat1(after);
  const editsOfFields = (name: string, where: Where, old: object, now: object, fields: AnyFields): Edit[] =>
    differencesOf(old, now, fields)
      .filter(({ field, isImplied }) => !isImplied && (comparesSchemas || field.role !== 'schema'))
      .filter((each) => !followsFromOtherEdits(versions, where, each))
      .map((each) => ({ origin: { ...where, option: each.option }, message: describeDifference(name, each) }));
  return [
    ...editsOfFields('the workflow', {}, before.manifest, after.manifest, WORKFLOW_FIELDS),
    ...before.graph.sorted
      .filter(({ label }) => !after.graph.find(label))
      .map(({ kind, label }) => whole({ node: label }, `the ${kind} ${label} has gone`)),
    ...after.graph.sorted
      .filter(({ label }) => !before.graph.find(label))
      .map(({ kind, label }) => whole({ node: label }, `the ${kind} ${label} is new`)),
    ...pairs.flatMap(({ before: old, after: node }) =>
      editsOfFields(node.label, { node: node.label }, old, node, fieldsOfNode(node)),
    ),
    ...[...successors].flatMap(([old, rule]) =>
      rule
        ? editsOfFields(`rule ${old.id}`, { rule: rule.id }, old, rule, fieldsOfRule(rule))
        : [whole({ rule: old.id }, `rule ${old.id} has gone`)],
    ),
    ...after.manifest.rules
      .filter((rule) => !followed.has(rule))
      .map(({ id }) => whole({ rule: id }, `rule ${id} is new`)),
  ];
}

/** The compiler fills in `needs`, a rule's selection and the size of a list, so they change with edits that have their own lines. */
function followsFromOtherEdits(versions: Versions, { node, rule }: Where, difference: Difference): boolean {
  const { before, after } = versions;
  const [option = ''] = difference.option;
  if (option === 'maxItems') return node !== undefined && isInPlace(versions, node);
  const [was, is] = [difference.before, difference.after];
  if (!Array.isArray(was) || !Array.isArray(is)) return false;
  const [old, now] = [new Set(was), new Set(is)];
  const differing: string[] = [...was, ...is].filter((label) => old.has(label) !== now.has(label));
  const isInBoth = (label: string): boolean => [before, after].every(({ graph }) => graph.find(label));
  if (node !== undefined && option === 'needs') {
    const waitsAlike = ({ label }: { label: string }): boolean =>
      !isInBoth(label) || before.graph.isUpstream(label, node) === after.graph.isUpstream(label, node);
    if (differing.every(isInBoth)) return false;
    return SIDES.every((side) => versions.keepsAncestors(side, node)) || after.graph.sorted.every(waitsAlike);
  }
  const isMarkedAlike = (label: string): boolean => {
    const [one, other] = [before.graph.get(label), after.graph.get(label)];
    return same(one.tags, other.tags) && isIrreversible(one) === isIrreversible(other);
  };
  const isSelection = rule !== undefined && ['guards', 'earlier', 'gate'].includes(option);
  return isSelection && differing.every((label) => !isInBoth(label) || !isMarkedAlike(label));
}
