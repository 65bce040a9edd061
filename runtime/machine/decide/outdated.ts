import { differencesOf } from '../../../schemas/manifest/field.js';
import { fieldsOfNode, fieldsOfRule } from '../../../schemas/manifest/fields.js';
import type { EachNode, ManifestNode } from '../../../schemas/manifest/manifest.js';
import { isGate, targetsOfNode } from '../../../schemas/manifest/nodes.js';
import { rulesWith } from '../../../schemas/manifest/rule-index.js';
import { includesPart } from '../../../schemas/manifest/subject.js';
import { type Json, same } from '../../../schemas/values/json.js';
import { keyItems } from '../../../schemas/values/keys.js';
import type { CommandOf } from '../commands.js';
import { allFrom, idOf, membersOf, nodeAt } from '../lookup.js';
import type { Plan } from '../plan.js';
import { isTouched } from '../standing.js';
import type { ItemState, NodeState, RequestState, RunState } from '../state.js';
import { aboutOf, subjectOf } from '../views/subject.js';

// What a run has that does not stand under another manifest. The table of fields says what each change does; this adds
// what depends on the state of the run.

/** Why nodes cannot be kept: by label where that holds for every item, and otherwise by id. */
type Reasons = Map<string, string>;

/** The nodes that have anything to void and cannot be kept, with why, in the order of the old manifest. */
export function findVoided(state: RunState, command: CommandOf<'migrate'>): Map<NodeState, string> {
  const reasons = findReasons(state, command);
  const reasonFor = ({ id, label }: NodeState): string | undefined =>
    command.plan.graph.find(label) ? (reasons.get(id) ?? reasons.get(label)) : 'it is no longer in the workflow';
  const voided = new Map<NodeState, string>();
  for (const node of state.plan.graph.sorted.flatMap(({ label }) => allFrom(state, undefined, label))) {
    const { declined } = node.within ?? {};
    // An item stays declined, as it is, unless the no itself is voided. It then starts from nothing. A node that
    // leaves it is voided like any other, so that an irreversible one is never lost sight of.
    const stays = command.plan.graph.find(node.label)?.scope === node.within?.scope.node.label;
    const gate = declined && stays ? nodeAt(state, { label: declined.label, item: node.item }) : undefined;
    const own = gate ? reasonFor(gate) && (reasonFor(node) ?? 'its item is no longer declined') : reasonFor(node);
    const reason = node.within?.call ? reasonInCall(state, command, node, own, reasonFor) : own;
    if (reason !== undefined && isTouched(node)) voided.set(node, reason);
  }
  return voided;
}

/** A call goes with its caller. One that has ended is history, which only the loss of its node or its values changes. */
function reasonInCall(
  state: RunState,
  { plan, incompatible }: CommandOf<'migrate'>,
  { label, within }: NodeState,
  own: string | undefined,
  reasonFor: (node: NodeState) => string | undefined,
): string | undefined {
  const caller = within?.scope.tool?.caller;
  if (!within || !caller) return own;
  if (!within.outside && reasonFor(caller)) return `the step that called it is redone: ${reasonFor(caller)}`;
  const isHistory = within.call?.ended && plan.graph.find(label)?.scope === within.scope.node.label;
  return misfitOfCall(state, incompatible, within) ?? (isHistory ? undefined : own);
}

function misfitOfCall(state: RunState, incompatible: ReadonlyMap<string, string>, item: ItemState): string | undefined {
  const ids = [idOf({ label: item.scope.node.label, item: item.key })];
  if (item.call?.ended) ids.push(...membersOf(state, item).map(({ id }) => id));
  const problem = ids.map((id) => incompatible.get(id)).find((found) => found !== undefined);
  return problem && `a value of its call no longer fits (${problem})`;
}

/** Why a step could not be given the calls of its round again. */
function whyCallsAreLost(state: RunState, command: CommandOf<'migrate'>, caller: NodeState): string | undefined {
  for (const { node, listed } of caller.tools) {
    const declared = command.plan.graph.find(node.label);
    const isKept = declared?.kind === 'tool' && declared.caller === caller.label;
    if (!isKept && listed.length > 0) return `it has called "${node.label}", which is no longer its tool`;
    for (const item of listed) {
      const misfit = misfitOfCall(state, command.incompatible, item);
      if (misfit) return misfit;
    }
  }
  return undefined;
}

function findReasons(state: RunState, command: CommandOf<'migrate'>): Reasons {
  const { plan, incompatible } = command;
  const reasons: Reasons = new Map();
  const lists = new Map(
    plan.graph.sorted.flatMap((node) => (node.kind === 'each' ? [[node.label, listInPlace(node)]] : [])),
  );
  const withVoidedItems = new Set<string | undefined>();
  for (const declared of plan.graph.sorted) {
    // What changes in a tool leaves its caller standing, and all that follows that.
    if (declared.kind === 'tool') continue;
    const { label, scope, needs } = declared;
    const follows = (earlier: string | undefined): string | undefined => earlier && `it follows "${earlier}"`;
    const reason =
      whyChanged(state.plan, plan, declared) ??
      (scope === undefined ? undefined : whyChanged(state.plan, plan, plan.graph.get(scope))) ??
      follows(plan.graph.parents(label).find((parent) => reasons.has(parent))) ??
      (withVoidedItems.has(label) || hasOtherItems(state.plan, plan, declared) ? 'its items changed' : undefined);
    if (reason) reasons.set(label, reason);
    for (const node of reason ? [] : allFrom(state, undefined, label)) {
      const problem = incompatible.get(node.id);
      const own =
        (problem && `its value no longer fits (${problem})`) ??
        whyCallsAreLost(state, command, node) ??
        whyUnlisted(node, lists.get(scope ?? '')) ??
        (node.within?.declined ? undefined : whyStranded(state, plan, node, declared)) ??
        follows(needs.find((need) => reasons.has(idOf({ label: need, item: node.item }))));
      if (own === undefined) continue;
      reasons.set(node.id, own);
      withVoidedItems.add(scope);
    }
  }
  return reasons;
}

/** What the two manifests alone say against keeping a node. For a scope, that goes for all inside it too. */
function whyChanged(before: Plan, after: Plan, node: ManifestNode): string | undefined {
  const old = before.graph.find(node.label);
  if (!old) return 'it is new';
  if (old.kind !== node.kind) return `its kind changed from ${old.kind} to ${node.kind}`;
  for (const { field } of differencesOf(old, node, fieldsOfNode(node))) {
    if (typeof field.migration === 'object') return field.migration.redo;
  }
  if (!waitsForAll(after, old) || !waitsForAll(before, node)) return 'what it waits for changed';
  const paths = [old, node].map((each) => (each.kind === 'each' && typeof each.over === 'string' ? each.over : ''));
  return paths[0] === paths[1] ? undefined : 'its list changed';
}

function waitsForAll(plan: Plan, { label, needs }: ManifestNode): boolean {
  return needs.every((need) => plan.graph.isUpstream(need, label));
}

/** Whether a scope's output would differ although all that it keeps is as it was. */
function hasOtherItems(before: Plan, after: Plan, node: ManifestNode): boolean {
  const old = before.graph.get(node.label);
  if (old.kind !== 'each' || node.kind !== 'each') return false;
  return !same(old.over, node.over) || before.graph.members(node.label).length > after.graph.members(node.label).length;
}

function listInPlace({ over, key }: EachNode): ReadonlyMap<string, Json> | undefined {
  const items = typeof over === 'string' ? undefined : keyItems(over, key);
  return items && 'fault' in items ? new Map() : items;
}

function whyUnlisted({ within }: NodeState, list: ReadonlyMap<string, Json> | undefined): string | undefined {
  if (!within || !list) return undefined;
  if (!list.has(within.key)) return 'its item is no longer in the list';
  return same(list.get(within.key), within.value) ? undefined : 'its item changed';
}

/** Why a node could not have come to where it is under the new manifest. */
function whyStranded(state: RunState, plan: Plan, node: NodeState, declared: ManifestNode): string | undefined {
  const { status, current, round, lastYes } = node;
  const target = current.refusal?.target;
  if (target !== undefined && !targetsOfNode(declared).includes(target)) return 'its no lost its target';
  if (target !== undefined && isGate(declared) && declared.onExhausted !== 'ask')
    return 'nobody may pay for its no any more';
  switch (declared.kind) {
    case 'step': {
      const isSuspended = !current.isLetGo && (current.resuming || (status === 'waiting' && current.started));
      return !declared.suspend && isSuspended ? 'it can no longer suspend' : undefined;
    }
    case 'check':
    case 'each':
    case 'tool':
      return undefined;
    case 'wait':
      if (current.wait && (current.wait.until === undefined) === (declared.message === undefined))
        return 'it waits for something else';
      return status === 'waiting' && current.wait && hasNewTerms(state, plan, node) ? 'its terms changed' : undefined;
    case 'approval':
      if (status !== 'passed') return undefined;
      if (!declared.keepIfUnchanged && lastYes && lastYes.opened.round < round) return 'its yes is no longer kept';
      return showsMore(state, plan, node) ? 'it shows more than was approved' : undefined;
  }
}

/** Both sides are worked out from their manifests, since an earlier release may have shown less for the same one. */
function showsMore(state: RunState, plan: Plan, node: NodeState): boolean {
  const shown = aboutOf(state, node);
  const added = aboutOf({ ...state, plan }, node).filter((part) => !shown.some((whole) => includesPart(whole, part)));
  const subject = (about: string[]): unknown => subjectOf(state, node, { kind: 'approval', about });
  return added.length > 0 && !same(subject(shown), subject([...shown, ...added]));
}

function hasNewTerms(state: RunState, plan: Plan, { label }: NodeState): boolean {
  const node = plan.graph.get(label);
  const differences = differencesOf(state.plan.graph.get(label), node, fieldsOfNode(node));
  return differences.some(({ field }) => field.migration === 'ask');
}

/** Whether an open request of a node that is kept would be asked on other terms now. */
export function isOutdated(state: RunState, plan: Plan, request: RequestState, revoked: readonly string[]): boolean {
  const { kind, label, rules = [] } = request.opened;
  const { node } = request;
  switch (kind) {
    case 'hold': {
      const guards = rulesWith(plan.manifest, 'guards', label);
      const hasNewRules = rules.some(({ id }) => revoked.includes(id) || !guards.some((rule) => rule.id === id));
      return hasNewRules || showsMore(state, plan, node);
    }
    case 'approval':
    case 'budget':
      return hasNewTerms(state, plan, node) || showsMore(state, plan, node);
    case 'suspend':
      return hasNewTerms(state, plan, node);
  }
}

/** The rules that have gone or changed, so that a yes to one of their holds no longer counts. */
export function revokedRules(state: RunState, { manifest }: Plan): string[] {
  return state.plan.manifest.rules
    .filter((old) => {
      const rule = manifest.rules.find(({ id }) => id === old.id);
      return !rule || differencesOf(old, rule, fieldsOfRule(old)).some(({ field }) => field.migration !== 'keep');
    })
    .map(({ id }) => id);
}
