import { isIrreversible } from '../../../schemas/manifest/nodes.js';
import type { EventOf } from '../../../schemas/run/events.js';
import type { NodeStatus } from '../../../schemas/run/views.js';
import { GRACE_MS, isDone, type NodeState, nodeOf, type RoundState, type RunState, targetsOf } from '../state.js';
import { setTimer } from './timers.js';

const CRASHES_OF_A_SUSPECT = 2;

/** Gives every node of the plan a state, and works out which are ready. */
export function layOut(state: RunState): void {
  for (const set of [state.ready, state.unexamined, state.delayed, state.suspects]) set.clear();
  for (const { label, needs } of state.plan.graph.sorted) {
    const node = state.nodes.get(label) ?? newNode(label);
    state.nodes.set(label, node);
    node.unmet = needs.filter((need) => !isDone(nodeOf(state, need))).length;
    updateReady(state, node);
  }
}

function newNode(label: string): NodeState {
  return {
    label,
    status: 'pending',
    unmet: 0,
    round: 1,
    current: newRound(),
    startedRounds: 0,
    passedStartSeq: 0,
    irreversible: false,
    results: [],
    received: [],
    sent: [],
    kickbacksReceived: 0,
    kickbacksSent: 0,
    lastRequests: {},
  };
}

function newRound(): RoundState {
  return { started: false, attempt: 0, failedAttempts: 0, crashes: 0, replies: [] };
}

function updateReady(state: RunState, node: NodeState): void {
  const { status, unmet, current } = node;
  const isNext = status === 'pending' && unmet === 0;
  const isDelayed = isNext && current.retryAt !== undefined;
  include(state.ready, node, isNext && !isDelayed);
  include(state.unexamined, node, isNext && !isDelayed);
  include(state.delayed, node, isDelayed);
  include(state.suspects, node, current.crashes >= CRASHES_OF_A_SUSPECT && (isNext || status === 'running'));
}

function include(set: Set<NodeState>, node: NodeState, belongs: boolean): void {
  if (belongs) set.add(node);
  else set.delete(node);
}

export function setStatus(state: RunState, node: NodeState, status: NodeStatus): void {
  const wasDone = isDone(node);
  node.status = status;
  updateReady(state, node);
  include(state.failed, node, status === 'failed');
  if (wasDone === isDone(node)) return;
  for (const { label } of state.plan.graph.dependents(node.label)) {
    const dependent = nodeOf(state, label);
    dependent.unmet += wasDone ? 1 : -1;
    updateReady(state, dependent);
  }
}

export function markStarted(node: NodeState, seq: number): void {
  if (!node.current.started) node.startedRounds++;
  node.current.started = true;
  node.firstStartSeq ??= seq;
}

export function started(
  state: RunState,
  { seq, label, round, attempt }: EventOf<'node-started' | 'node-resumed'>,
): void {
  const node = nodeOf(state, label);
  const declared = state.plan.graph.get(label);
  markStarted(node, seq);
  node.irreversible ||= isIrreversible(declared);
  if (!node.current.continues && !node.current.resuming) node.current.admittedSeq = seq;
  const cleared = { retryAt: undefined, resolution: undefined, resuming: false, continues: false };
  Object.assign(node.current, cleared, { attempt, execution: seq });
  state.isJustResolved = false;
  state.executions.set(seq, {
    seq,
    label,
    round,
    isCheck: declared.kind === 'check',
    targets: targetsOf(state, label),
    plan: state.plan,
  });
  setStatus(state, node, 'running');
}

export function forget(state: RunState, seq: number | undefined): void {
  if (seq === undefined) return;
  const execution = state.executions.get(seq);
  if (execution) state.draining.delete(execution);
  state.executions.delete(seq);
  state.lost.delete(seq);
}

export function stopped(state: RunState, event: EventOf<'node-suspended' | 'node-interrupted'>): void {
  const node = nodeOf(state, event.label);
  forget(state, node.current.execution);
  if (event.type === 'node-suspended') Object.assign(node.current, { isReplied: false, crashes: 0 });
  else Object.assign(node.current, { continues: true, crashes: node.current.crashes + (event.crashed ? 1 : 0) });
  setStatus(state, node, 'pending');
}

export function finished(state: RunState, event: EventOf<'node-passed' | 'node-skipped' | 'approval-waived'>): void {
  const node = nodeOf(state, event.label);
  const { execution = 0, resolution } = node.current;
  const { plan = state.plan } = state.executions.get(execution) ?? {};
  // A person who says that it is done does not end an attempt that is still running somewhere.
  if (!resolution?.done) forget(state, execution);
  closeFindings(node);
  if (event.type !== 'node-passed') {
    node.results.push({ seq: event.seq });
    setStatus(state, node, 'skipped');
    return;
  }
  node.results.push({ seq: event.seq, output: event.output });
  node.previous = event.output;
  node.passedStartSeq = execution;
  if (event.output !== undefined) state.valueSeq = event.seq;
  if (plan.digest === state.plan.digest) state.parsedUnder.delete(node.label);
  else state.parsedUnder.set(node.label, plan);
  if (event.kept) markStarted(node, event.seq);
  if (event.requestId !== undefined) {
    node.lastYes = state.requests.get(event.requestId);
    bind(state, node, node.lastYes?.opened.artifacts);
  }
  setStatus(state, node, 'passed');
}

export function bind(state: RunState, node: NodeState, artifacts: RoundState['artifacts']): void {
  if (!artifacts) return;
  node.current.artifacts = artifacts;
  state.bound.add(node);
}

export function closeFindings(gate: NodeState): void {
  for (const refusal of gate.sent) refusal.open = false;
}

export function refused(state: RunState, event: EventOf<'gate-refused' | 'late-no'>): void {
  const { seq, label, by, note, round, target } = event;
  const gate = nodeOf(state, label);
  if (event.type === 'gate-refused') {
    forget(state, gate.current.execution);
    closeFindings(gate);
    gate.lastYes = undefined;
    gate.current.refusal = event;
    setStatus(state, gate, 'refused');
  }
  const refusal = { finding: { from: label, by, note, round }, seq, isLate: event.type === 'late-no', open: true };
  gate.sent.push(refusal);
  if (target !== undefined) nodeOf(state, target).received.push(refusal);
}

export function kickedBack(state: RunState, event: EventOf<'kickback'>): void {
  if (event.spent.length > 0) {
    nodeOf(state, event.label).kickbacksSent++;
    nodeOf(state, event.target).kickbacksReceived++;
    state.kickbacks++;
  }
  voidNodes(state, event);
}

export function voidNodes(state: RunState, { voided, at }: EventOf<'kickback' | 'run-migrated'>): void {
  for (const label of voided) {
    const node = nodeOf(state, label);
    const execution = state.executions.get(node.current.execution ?? 0);
    if (execution) {
      state.draining.add(execution);
      if (!execution.isCheck) setTimer(state, { kind: 'grace', due: Date.parse(at) + GRACE_MS, execution });
    }
    if (node.current.started) node.round++;
    node.current = newRound();
    state.bound.delete(node);
    setStatus(state, node, 'pending');
  }
}
