import type { ReadSource } from '../../schemas/manifest/condition.js';
import { targetsOfNode } from '../../schemas/manifest/nodes.js';
import type { Place } from '../../schemas/run/events.js';
import type { Json } from '../../schemas/values/json.js';
import type { ItemState, NodeState, RunState, ScopeState } from './state.js';

// Finds nodes and values. A node in a scope has a state for each item, so a label means one node only from where
// another stands: there it is the node outside any scope, or the one in the same item.

/** No label has a colon. */
export function idOf({ label, item }: Place): string {
  return item === undefined ? label : `${label}:${item}`;
}

export function findNode(state: RunState, place: Place): NodeState | undefined {
  return state.nodes.get(idOf(place));
}

export function nodeAt(state: RunState, place: Place): NodeState {
  const node = findNode(state, place);
  if (!node) throw new Error(`the run has no node "${idOf(place)}"`);
  return node;
}

export function undoAt(state: RunState, place: Place): NodeState {
  const { undo } = nodeAt(state, place);
  if (!undo) throw new Error(`"${idOf(place)}" is owed no undo`);
  return undo;
}

export function scopeOf(state: RunState, label: string): ScopeState {
  const scope = state.scopes.get(label);
  if (!scope) throw new Error(`the run has no scope "${label}"`);
  return scope;
}

/**
 * The node that a label means from where another stands. Nothing if it is in a scope that the other is not in.
 * A fact sees the outside as it stood when its round was voided.
 */
export function findFrom(state: RunState, from: NodeState, label: string): NodeState | undefined {
  const scope = state.scopes.size === 0 ? undefined : state.plan.graph.find(label)?.scope;
  if (scope === undefined) return from.within?.outside?.get(label) ?? state.nodes.get(label);
  return from.within?.scope.node.label === scope ? findNode(state, { label, item: from.item }) : undefined;
}

/** As `findFrom`, but from outside its scope a label means the nodes of all the items that it has ever had. */
export function allFrom(state: RunState, from: NodeState | undefined, label: string): NodeState[] {
  const scope = state.plan.graph.find(label)?.scope;
  if (scope === undefined) return [nodeAt(state, { label })];
  if (from?.within?.scope.node.label === scope) return [nodeAt(state, { label, item: from.item })];
  return [...scopeOf(state, scope).items.keys()].map((item) => nodeAt(state, { label, item }));
}

/** As `allFrom`, but a fact sees those outside as they stood when its round was voided. */
export function allSeenFrom(state: RunState, from: NodeState, label: string): NodeState[] {
  const { outside, scope } = from.within ?? {};
  if (!outside || state.plan.graph.find(label)?.scope === scope?.node.label) return allFrom(state, from, label);
  return [...outside.values()].filter((node) => node.label === label);
}

export function membersOf(state: RunState, { scope, key }: ItemState): NodeState[] {
  return state.plan.graph.members(scope.node.label).map(({ label }) => nodeAt(state, { label, item: key }));
}

/** The nodes straight before this one, into and out of scopes. */
export function parentsOf(state: RunState, node: NodeState): NodeState[] {
  if (node.role !== 'work' && node.role !== 'tool') return [];
  return state.plan.graph.parents(node.label).flatMap((label) => allFrom(state, node, label));
}

/** The output of a node, if it counts. */
export function outputOf(node: NodeState | undefined): Json | undefined {
  return node?.status === 'passed' ? node.results.at(-1)?.output : undefined;
}

/** The input, the node's own item, or the output of another node if it counts. */
export function readValue(state: RunState, from: NodeState, source: string): Json | undefined {
  if (source === 'input') return state.input;
  return source === 'item' && from.within ? from.within.value : outputOf(findFrom(state, from, source));
}

/** What conditions and paths read at a node. A node on another branch may or may not be done, so it is never known. */
export function readerAt(state: RunState, from: NodeState): ReadSource {
  return (source) => {
    if (source === 'input' || (source === 'item' && from.within))
      return { ran: true, value: readValue(state, from, source) };
    const node = state.plan.graph.isVisible(source, from.label) ? findFrom(state, from, source) : undefined;
    return node && { ran: node.status === 'passed', value: outputOf(node) };
  };
}

/** For a gate after a scope and a step inside it: that step in each item that a no may send back. */
export function pickable(state: RunState, gate: NodeState, target: string): NodeState[] | undefined {
  const scope = state.plan.graph.find(target)?.scope;
  if (scope === undefined || gate.within) return undefined;
  return scopeOf(state, scope)
    .listed.filter(({ declined }) => !declined)
    .map(({ key }) => nodeAt(state, { label: target, item: key }))
    .filter(({ status }) => status === 'passed');
}

/** Where a no at this gate may go now, the default first. */
export function targetsOf(state: RunState, gate: NodeState): string[] {
  return targetsOfNode(state.plan.graph.get(gate.label)).filter(
    (target) => pickable(state, gate, target)?.length ?? findFrom(state, gate, target)?.status === 'passed',
  );
}

/** The steps that a no goes to: its target, in each of the items if it picks any. */
export function recipientsOf(
  state: RunState,
  gate: NodeState,
  { target, items }: { target?: string; items?: readonly string[] },
): NodeState[] {
  if (target === undefined) return [];
  const found = items?.map((item) => findNode(state, { label: target, item })) ?? [findFrom(state, gate, target)];
  return found.filter((node) => node !== undefined);
}
