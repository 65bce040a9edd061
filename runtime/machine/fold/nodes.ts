import type { EventOf } from '../../../schemas/run/events.js';
import type { NodeStatus } from '../../../schemas/run/views.js';
import { isIrreversible } from '../plan.js';
import { isDone, type NodeState, nodeOf, type RoundState, type RunState, targetsOf } from '../state.js';

/** Gives every node of the plan a state, and works out which are ready. */
export function layOut(state: RunState): void {
  state.ready.clear();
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
    lastStartSeq: 0,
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
  return { started: false, attempt: 0, failedAttempts: 0 };
}

function updateReady(state: RunState, node: NodeState): void {
  if (node.status === 'pending' && node.unmet === 0) state.ready.add(node);
  else state.ready.delete(node);
}

export function setStatus(state: RunState, node: NodeState, status: NodeStatus): void {
  const wasDone = isDone(node);
  node.status = status;
  updateReady(state, node);
  if (status === 'failed') state.failed.add(node);
  else state.failed.delete(node);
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
  node.lastStartSeq = seq;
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
  Object.assign(node.current, { attempt, execution: seq, retryAt: undefined, resuming: false, continues: false });
  state.executions.set(seq, {
    seq,
    label,
    round,
    isCheck: declared.kind === 'check',
    targets: targetsOf(state, label),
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
  if (event.type === 'node-suspended') node.current.reply = undefined;
  else node.current.continues = true;
  setStatus(state, node, 'pending');
}

export function finished(state: RunState, event: EventOf<'node-passed' | 'node-skipped' | 'approval-waived'>): void {
  const node = nodeOf(state, event.label);
  forget(state, node.current.execution);
  closeFindings(node);
  if (event.type !== 'node-passed') {
    node.results.push({ seq: event.seq });
    setStatus(state, node, 'skipped');
    return;
  }
  node.results.push({ seq: event.seq, output: event.output });
  node.previous = event.output;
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

export function failed(state: RunState, { code, label, message, retryAt }: EventOf<'node-failed'>): void {
  const node = nodeOf(state, label);
  const execution = state.executions.get(node.current.execution ?? 0);
  forget(state, node.current.execution);
  if (execution && node.irreversible && (code === 'interrupted' || code === 'timed-out')) {
    state.lost.set(execution.seq, execution);
  }
  node.current.failedAttempts++;
  node.current.continues = false;
  node.current.failure = { code, label, message };
  // An irreversible step can fail after its run has ended.
  state.end?.failures.push(node.current.failure);
  node.current.retryAt = retryAt === undefined ? undefined : Date.parse(retryAt);
  setStatus(state, node, retryAt === undefined ? 'failed' : 'pending');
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
  const refusal = { finding: { from: label, by, note, round }, seq, open: true };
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
      execution.voidedAt = Date.parse(at);
      state.draining.add(execution);
    }
    if (node.current.started) node.round++;
    node.current = newRound();
    state.bound.delete(node);
    setStatus(state, node, 'pending');
  }
}
