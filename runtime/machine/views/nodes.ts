import type { ManifestNode, ToolNode } from '../../../schemas/manifest/manifest.js';
import { isScope } from '../../../schemas/manifest/nodes.js';
import type { Item, NodeStatus, Run } from '../../../schemas/run/views.js';
import { membersOf, nodeAt, scopeOf } from '../lookup.js';
import { isDone } from '../standing.js';
import type { ItemState, NodeState, RunState, ScopeState } from '../state.js';

/** Of many nodes' statuses, the first of these that any has stands for them all. */
const MOST_PRESSING: readonly NodeStatus[] = [
  'failed',
  'running',
  'waiting',
  'pending',
  'passed',
  'refused',
  'skipped',
];

export function viewNode(state: RunState, declared: ManifestNode): Run['nodes'][number] {
  const { label, scope } = declared;
  if (scope !== undefined) {
    const { listed } = scopeOf(state, scope);
    const all = listed.map(({ key }) => nodeAt(state, { label, item: key }));
    // What a declined item never came to is not still to come.
    const statuses = all.map(({ status, within }) => (status === 'pending' && within?.declined ? 'skipped' : status));
    const status = mostPressing(statuses) ?? (isUnused(scopeOf(state, scope)) ? 'skipped' : 'pending');
    return { label, status, round: all.reduce((most, { round }) => Math.max(most, round), 1) };
  }
  if (declared.kind === 'tool') return viewTool(state, declared);
  const { status, round } = nodeAt(state, declared);
  const listed = isScope(declared) ? scopeOf(state, label).listed : [];
  if (listed.length === 0) return { label, status, round };
  const items = listed.map((item) => viewItem(state, item));
  return { label, status: status === 'running' ? (busiestOf(items) ?? status) : status, round, items };
}

/** A tool stands as its calls do. */
function viewTool(state: RunState, { label, maxCalls }: ToolNode): Run['nodes'][number] {
  const scope = scopeOf(state, label);
  const { listed, tool } = scope;
  const view = { label, round: tool?.caller.round ?? 1, callsLeft: Math.max(0, maxCalls - (tool?.spent ?? 0)) };
  if (listed.length === 0) return { ...view, status: isUnused(scope) ? 'skipped' : 'pending' };
  const items = listed.map((item) => viewItem(state, item));
  return { ...view, status: busiestOf(items) ?? (tool?.open.size ? 'pending' : 'passed'), items };
}

/** Whether a scope that has no items will get none in this round. */
function isUnused({ node, tool }: ScopeState): boolean {
  return tool ? isDone(tool.caller) : node.status === 'skipped';
}

function busiestOf(items: readonly Item[]): NodeStatus | undefined {
  return (['running', 'waiting', 'failed'] as const).find((one) => items.some((item) => item.status === one));
}

function viewItem(state: RunState, item: ItemState): Item {
  const { key, declined } = item;
  const members = membersOf(state, item);
  const nodes = members.map(({ label, status, round }) => ({ label, status, round }));
  return declined
    ? { key, status: 'declined', nodes, declined }
    : { key, status: item.call?.ended ? 'passed' : statusOfItem(members), nodes };
}

function statusOfItem(members: readonly NodeState[]): Item['status'] {
  if (members.every(isDone)) return 'passed';
  const statuses = members.flatMap(({ status, undo }) => (undo ? [status, undo.status] : [status]));
  const pressing = mostPressing(statuses.map((status) => (status === 'refused' ? 'failed' : status)));
  return pressing === 'failed' || pressing === 'running' || pressing === 'waiting' ? pressing : 'pending';
}

function mostPressing(statuses: readonly NodeStatus[]): NodeStatus | undefined {
  return MOST_PRESSING.find((status) => statuses.includes(status));
}
