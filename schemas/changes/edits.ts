import { type AnyFields, type Difference, differencesOf } from '../manifest/field.js';
import { fieldsOfNode, fieldsOfRule, WORKFLOW_FIELDS } from '../manifest/fields.js';
import type { Versions } from '../solver/versions.js';
import type { Origin } from './change.js';
import { describeDifference } from './loss.js';
import { successorOf } from './rules.js';

/** Something that is written differently, whatever its effect. */
export interface Edit {
  readonly origin: Origin;
  readonly message: string;
}

export function editsOf(versions: Versions): Edit[] {
  const { before, after, pairs } = versions;
  const successors = new Map(before.manifest.rules.map((old) => [old, successorOf(versions, old)]));
  const followed = new Set(successors.values());
  const whole = (where: Omit<Origin, 'option'>, message: string): Edit => ({
    origin: { ...where, option: [] },
    message,
  });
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

function editsOfFields(
  name: string,
  where: Omit<Origin, 'option'>,
  before: object,
  after: object,
  fields: AnyFields,
): Edit[] {
  return differencesOf(before, after, fields)
    .filter(isWritten)
    .map((difference) => ({
      origin: { ...where, option: difference.option },
      message: describeDifference(name, difference),
    }));
}

/** The stored side of a schema comes and goes with the other, and a manifest of format 1 lacks it. */
function isWritten({ field, before, after, isImplied }: Difference): boolean {
  const isStoredSide = field.role === 'schema' && field.option !== undefined;
  return !isImplied && !(isStoredSide && (before === undefined || after === undefined));
}
