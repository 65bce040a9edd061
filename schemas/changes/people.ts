import { describeApprovers } from '../manifest/field-types.js';
import type { ApprovalNode, ManifestNode } from '../manifest/manifest.js';
import { approversOf } from '../manifest/nodes.js';
import { escalatedTo, isComputed, nameKey, newcomers, quorumOf } from '../manifest/people.js';
import { shapeAt } from '../solver/shape.js';
import type { Versions } from '../solver/versions.js';
import { type Loss, nameAll } from './loss.js';

/** Who may answer at a node, from when, and how long their yes lasts. */
export function lossesOfPeople({ pairs }: Versions): Loss[] {
  return pairs.flatMap(({ before: old, after: node }) => {
    const option = approversOption(node);
    if (!option || !approversOption(old)) return [];
    const losses = lossByApprovers(old, node, option);
    if (old.kind !== 'approval' || node.kind !== 'approval') return losses;
    return [
      ...losses,
      ...lossByAll(old, node),
      ...lossByEscalation(old, node),
      ...lossByKeeping(old, node),
      ...lossesByPrefill(old, node),
    ];
  });
}

/** Where a node's approvers are written, if it ever asks anyone. */
function approversOption(node: ManifestNode): string[] | undefined {
  switch (node.kind) {
    case 'step':
      return node.suspend && ['suspend', 'approvers'];
    case 'check':
      return node.onExhausted === 'ask' ? ['approvers'] : undefined;
    case 'approval':
      return ['approvers'];
    case 'wait':
    case 'each':
    case 'tool':
      return undefined;
  }
}

function lossByApprovers(old: ManifestNode, node: ManifestNode, option: string[]): Loss[] {
  const { label } = node;
  const [before, after] = [approversOf(old), approversOf(node)];
  if (isComputed(before) && isComputed(after) && before.from !== after.from) {
    const weaker = `${label} now reads its approvers from ${after.from}, not from ${before.from}`;
    const origin = { node: label, option: [...option, 'from'] };
    return [{ origin, weaker }, ...lossByNewcomers(label, option, newcomers(before.within, after.within))];
  }
  const added = newcomers(before, after);
  return isOnlyMoreYeses(old, node, added) ? [] : lossByNewcomers(label, option, added);
}

/** If everyone listed must say yes, and those who were listed before would have sufficed, newcomers replace nobody. */
function isOnlyMoreYeses(old: ManifestNode, node: ManifestNode, added: readonly string[]): boolean {
  if (old.kind !== 'approval' || node.kind !== 'approval' || node.quorum !== 'all') return false;
  return Array.isArray(node.approvers) && quorumOf(node) - new Set(added.map(nameKey)).size >= quorumOf(old);
}

/** An answer without a form takes the prefill, so a field that had to be filled in can now be passed over. */
function lossesByPrefill({ form, prefill: before = {} }: ApprovalNode, { label, prefill = {} }: ApprovalNode): Loss[] {
  return Object.entries(prefill)
    .filter(
      ([field]) =>
        !Object.hasOwn(before, field) && !shapeAt(form && { schema: form, optional: false }, [field]).optional,
    )
    .map(([field, path]) => ({
      origin: { node: label, option: ['prefill'] },
      weaker: `${label} can now be passed without filling in form.${field}, which starts from ${path}`,
      stricter: `${label} now needs form.${field} to be filled in`,
    }));
}

function lossByNewcomers(label: string, option: string[], names: readonly string[], when = ''): Loss[] {
  if (names.length === 0) return [];
  const who = nameAll(names);
  const weaker = `${label} can now be answered${when} by ${who}`;
  const stricter = `${label} can no longer be answered${when} by ${who === 'anyone' ? 'just anyone' : who}`;
  return [{ origin: { node: label, option }, weaker, stricter }];
}

/** With `quorum: 'all'`, the list is the quorum. The table of fields compares two numbers. */
function lossByAll(old: ApprovalNode, node: ApprovalNode): Loss[] {
  const { label } = node;
  if (old.quorum !== 'all' && node.quorum !== 'all') return [];
  const lostList =
    old.quorum === 'all' &&
    isComputed(old.approvers) &&
    !(node.quorum === 'all' && isComputed(node.approvers) && node.approvers.from === old.approvers.from);
  if (!lostList && quorumOf(node) >= quorumOf(old)) return [];
  const needed = (approval: ApprovalNode): string =>
    approval.quorum === 'all' && approval.approvers
      ? `all of ${describeApprovers(approval.approvers)}`
      : `${quorumOf(approval)}`;
  const [weaker, stricter] = [
    [node, old],
    [old, node],
  ].map((pair) => `${label} now needs a yes from ${pair.map(needed).join(', not ')}`);
  const option = old.quorum === node.quorum ? ['approvers'] : ['quorum'];
  return weaker ? [{ origin: { node: label, option }, weaker, stricter }] : [];
}

function lossByEscalation(old: ApprovalNode, node: ApprovalNode): Loss[] {
  const { label } = node;
  if (old.approvers === undefined || node.approvers === undefined) return [];
  const added = newcomers(old.approvers, escalatedTo(node));
  const strangers = newcomers(escalatedTo(old), added);
  if (strangers.length > 0) return lossByNewcomers(label, ['escalate'], strangers, ', once it is escalated,');
  const isSooner = added.length > 0 && (node.escalate?.afterMs ?? 0) < (old.escalate?.afterMs ?? 0);
  const [weaker, stricter] = ['sooner', 'later'].map((when) => `${label} is escalated to ${nameAll(added)} ${when}`);
  return isSooner && weaker ? [{ origin: { node: label, option: ['escalate', 'after'] }, weaker, stricter }] : [];
}

function lossByKeeping(old: ApprovalNode, { label, keepIfUnchanged, maxRounds }: ApprovalNode): Loss[] {
  if (old.keepIfUnchanged || !keepIfUnchanged || maxRounds === 1) return [];
  const weaker = `a yes at ${label} now stands when work before it is redone`;
  const stricter = `${label} is now asked again whenever work before it is redone`;
  return [{ origin: { node: label, option: ['keepIfUnchanged'] }, weaker, stricter }];
}
