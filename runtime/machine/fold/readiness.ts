import { endingsOf, isScope } from '../../../schemas/manifest/nodes.js';
import type { Place } from '../../../schemas/run/events.js';
import type { NodeStatus } from '../../../schemas/run/views.js';
import type { Json } from '../../../schemas/values/json.js';
import { findFrom, idOf, membersOf, nodeAt, parentsOf } from '../lookup.js';
import { isDone, isInDoubt, isLive } from '../standing.js';
import type {
  CallState,
  ItemState,
  Mailbox,
  NodeState,
  RoundState,
  RunState,
  ScopeState,
  UndoneRound,
} from '../state.js';

// Keeps what follows from the nodes' states, so that no step of a run has to search it. Three things are counted:
//
//   - `unmet` flows downstream: a node is not ready until its needs are done.
//   - `blockers` flows upstream: nothing starts again, and nothing is undone, before what follows it has settled.
//   - `unfinished` flows from items to their scope, which is ready again, to pass, when none is left.
//     A call with none left ends, and a step begins a round only when its tools have none left.
//
// Whoever changes a node calls `refresh` or `setStatus` on it.

const CRASHES_OF_A_SUSPECT = 2;
const NO_TOOLS: readonly ScopeState[] = [];

/** Gives every node of the plan a state, and works out everything again. */
export function layOut(state: RunState): void {
  for (const node of [...state.nodes.values(), ...state.undos]) {
    setReady(state, node, false);
    const role = node.undoes ? 'undo' : 'removed';
    Object.assign(node, { role, isUnsettled: false, blockers: 0, holds: undefined, tools: NO_TOOLS });
  }
  state.unsettledCount = 0;
  for (const scope of state.scopes.values())
    for (const counted of [scope, ...scope.items.values()]) counted.unfinished = 0;
  const { graph } = state.plan;
  const placed = graph.sorted.filter(({ scope }) => scope === undefined).map((node) => place(state, node, undefined));
  for (const node of placed) {
    if (!isScope(graph.get(node.label)) || state.scopes.has(node.label)) continue;
    const queues = { continuing: new Set<NodeState>(), beginning: new Set<NodeState>() };
    state.scopes.set(node.label, {
      node,
      items: new Map(),
      listed: [],
      bound: [],
      unfinished: 0,
      running: 0,
      tool: undefined,
      ...queues,
    });
  }
  for (const scope of state.scopes.values()) placeTool(state, scope);
  for (const { items } of state.scopes.values())
    for (const item of items.values()) for (const node of placeMembers(state, item)) placed.push(node);
  for (const node of placed) countUnmet(state, node);
  for (const node of [...placed, ...state.nodes.values(), ...state.undos]) refresh(state, node);
  for (const scope of state.scopes.values()) updateScope(state, scope);
}

function placeTool(state: RunState, scope: ScopeState): void {
  const declared = state.plan.graph.find(scope.node.label);
  if (declared?.kind !== 'tool') {
    scope.tool = undefined;
    return;
  }
  const caller = nodeAt(state, { label: declared.caller });
  // A migration may have made a tool of an `each`.
  if (!scope.tool) for (const item of scope.listed.splice(0)) item.isListed = false;
  scope.tool ??= { caller, spent: 0, open: new Set(), facts: [], doubts: new Set(), isHalted: false };
  scope.tool.caller = caller;
  scope.node.role = 'tool';
  caller.tools = [...caller.tools, scope];
  for (const item of scope.tool.open) state.finishingCalls.add(item);
}

/** An item that the scope had before keeps its nodes as they stand: its rounds, its budgets, and all that was not voided. */
export function listItem(
  state: RunState,
  scope: ScopeState,
  key: string,
  value: Json,
  callOf?: (item: ItemState) => CallState,
): ItemState {
  const known = scope.items.get(key);
  const item: ItemState = Object.assign(known ?? { key, scope, unfinished: 0 }, { value, isListed: true });
  item.call = callOf?.(item);
  scope.listed.push(item);
  scope.items.set(key, item);
  for (const node of known ? membersOf(state, item) : placeMembers(state, item)) {
    if (!known) countUnmet(state, node);
    refresh(state, node);
  }
  return item;
}

function placeMembers(state: RunState, item: ItemState): NodeState[] {
  return state.plan.graph.members(item.scope.node.label).map(({ label }) => place(state, { label }, item));
}

function place(state: RunState, { label }: { label: string }, within: ItemState | undefined): NodeState {
  const at = { label, item: within?.key };
  const node = state.nodes.get(idOf(at)) ?? newNode(at);
  state.nodes.set(node.id, node);
  // A migration may have moved it here from another scope, where it blocked nothing.
  setUnsettled(state, node, false);
  node.role = endingsOf(state.plan.graph.get(label)) ? 'finally' : 'work';
  node.within = within;
  return node;
}

function countUnmet(state: RunState, node: NodeState): void {
  const { needs } = state.plan.graph.get(node.label);
  node.unmet = needs.filter((label) => !isDone(nodeAt(state, { label, item: node.item }))).length;
}

export function newNode({ label, item }: Place, undoes?: UndoneRound): NodeState {
  return {
    id: idOf({ label, item }),
    label,
    item,
    role: undoes ? 'undo' : 'removed',
    within: undoes?.node.within,
    status: 'pending',
    unmet: 0,
    readyAt: undefined,
    isUnsettled: false,
    blockers: 0,
    draining: 0,
    holds: undefined,
    tools: NO_TOOLS,
    mailbox: undefined,
    undo: undefined,
    undoes,
    voidedSeq: 0,
    round: undoes?.node.round ?? 1,
    current: newRound(),
    passedStartSeq: 0,
    irreversible: false,
    results: [],
    previous: undefined,
    received: [],
    sent: [],
    kickbacksReceived: 0,
    kickbacksSent: 0,
    lastRequests: {},
  };
}

export function newRound(): RoundState {
  return { started: false, attempt: 0, failedAttempts: 0, crashes: 0, replies: [] };
}

export function setStatus(state: RunState, node: NodeState, status: NodeStatus): void {
  const wasDone = isDone(node);
  node.status = status;
  include(state.failed, node, status === 'failed');
  refresh(state, node);
  if (wasDone === isDone(node) || node.role !== 'work') return;
  for (const { label } of state.plan.graph.dependents(node.label)) {
    const dependent = findFrom(state, node, label);
    if (!dependent) continue;
    dependent.unmet += wasDone ? 1 : -1;
    updateReady(state, dependent);
  }
}

export function refresh(state: RunState, node: NodeState): void {
  const { status, within, current } = node;
  const live = isLive(state, node);
  const mayTakeEffect = !live && node.irreversible && (status === 'running' || isInDoubt(node));
  setUnsettled(state, node, node.draining > 0 || node.undo !== undefined || mayTakeEffect);
  updateReady(state, node);
  if (node.undo) updateReady(state, node.undo);
  if (current.wait || state.waits.size > 0) updateWait(state, node, live && status === 'waiting');
  for (const scope of node.tools) updateTool(state, scope);
  if (!within || node.undoes) return;
  if (within.scope.tool && node.irreversible) {
    include(within.scope.tool.doubts, node, isInDoubt(node));
    updateTool(state, within.scope);
  }
  const isUnfinished = node.isUnsettled || (node.role === 'work' && isActive(within) && !isDone(node));
  const [held, holds] = [node.holds, isUnfinished ? within : undefined];
  if (held === holds) return;
  node.holds = holds;
  if (held && --held.unfinished === 0 && held.call) state.finishingCalls.add(held);
  if (held && --held.scope.unfinished === 0) updateScope(state, held.scope);
  if (holds) holds.unfinished++;
  if (holds && ++holds.scope.unfinished === 1) updateScope(state, holds.scope);
}

function isActive({ isListed, declined, scope, call }: ItemState): boolean {
  return isListed && !declined && (call ? call.ended === undefined : scope.node.current.started);
}

function updateTool(state: RunState, { tool }: ScopeState): void {
  if (!tool) return;
  const isHalted = tool.doubts.size > 0 || tool.caller.status === 'failed';
  if (tool.isHalted === isHalted) return;
  tool.isHalted = isHalted;
  for (const item of tool.open) for (const node of membersOf(state, item)) updateReady(state, node);
}

/** A scope that has started is running for as long as any item is unfinished. */
export function updateScope(state: RunState, { node, unfinished, tool }: ScopeState): void {
  if (tool) updateReady(state, tool.caller);
  const isUnderWay = node.current.started && (node.status === 'pending' || node.status === 'running');
  if (!isUnderWay || node.role !== 'work' || !isScope(state.plan.graph.get(node.label))) updateReady(state, node);
  else setStatus(state, node, unfinished > 0 && isLive(state, node) ? 'running' : 'pending');
}

function setUnsettled(state: RunState, node: NodeState, isUnsettled: boolean): void {
  if (node.isUnsettled === isUnsettled) return;
  node.isUnsettled = isUnsettled;
  const change = isUnsettled ? 1 : -1;
  state.unsettledCount += change;
  const reached = [node];
  for (const next of reached) {
    next.blockers += change;
    updateReady(state, next);
    if (next.undo) updateReady(state, next.undo);
    if (next.blockers === (isUnsettled ? 1 : 0)) for (const parent of parentsOf(state, next)) reached.push(parent);
  }
}

function updateReady(state: RunState, node: NodeState): void {
  const { status, current } = node;
  const isPending = status === 'pending' && isLive(state, node);
  const isDelayed = isPending && current.retryAt !== undefined;
  setReady(state, node, isPending && !isDelayed && hasTurn(state, node));
  if (isDelayed || state.delayed.size > 0) include(state.delayed, node, isDelayed);
  const isSuspect = current.crashes >= CRASHES_OF_A_SUSPECT && (isPending || status === 'running');
  if (isSuspect || state.suspects.size > 0) include(state.suspects, node, isSuspect);
}

function hasTurn(state: RunState, node: NodeState): boolean {
  const { role, unmet, blockers, within, undoes } = node;
  if (undoes) return undoes.node.undo === node && undoes.node.blockers === 1 && undoes.node.draining === 0;
  if (role === 'finally') return state.ending?.next === node;
  // A scope neither starts again nor is skipped before the voided rounds of its items have settled.
  if (state.scopes.get(node.label)?.unfinished) return false;
  if (unmet > 0 || blockers > 0 || state.isQueued) return false;
  if (within) return isActive(within) && !within.scope.tool?.isHalted;
  return node.current.started || node.tools.every(hasSettled);
}

function hasSettled({ unfinished, tool }: ScopeState): boolean {
  return unfinished === 0 && !tool?.open.size;
}

function setReady(state: RunState, node: NodeState, isReady: boolean): void {
  if (isReady === (node.readyAt !== undefined)) return;
  node.readyAt = isReady ? state.updatedAt : undefined;
  state.readyCount += isReady ? 1 : -1;
  include(state.unexamined, node, isReady);
  const scope = node.within?.scope;
  if (!scope) {
    include(state.ready, node, isReady);
    return;
  }
  const begins =
    isReady && !node.undoes && !node.current.started && state.plan.graph.get(node.label).needs.length === 0;
  include(scope.beginning, node, begins);
  include(scope.continuing, node, isReady && !begins);
}

function updateWait(state: RunState, node: NodeState, isWaiting: boolean): void {
  const wait = isWaiting ? node.current.wait : undefined;
  include(state.waits, node, wait !== undefined);
  node.mailbox?.waiting.delete(node);
  node.mailbox = wait && wait.until === undefined ? mailboxOf(state, wait) : undefined;
  node.mailbox?.waiting.add(node);
}

export function mailboxOf({ mailboxes }: RunState, { label, key }: { label: string; key?: string }): Mailbox {
  const id = idOf({ label, item: key });
  const mailbox = mailboxes.get(id) ?? { waiting: new Set(), unused: new Map() };
  mailboxes.set(id, mailbox);
  return mailbox;
}

function include(set: Set<NodeState>, node: NodeState, belongs: boolean): void {
  if (belongs) set.add(node);
  else set.delete(node);
}
