import { isIrreversible } from '../../../schemas/manifest/nodes.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { membersOf, nodeAt, recipientsOf, targetsOf } from '../lookup.js';
import { isLive } from '../standing.js';
import type { NodeState, RoundState, RunState } from '../state.js';
import { scopeOutput } from '../views/items.js';
import { withoutUndefined } from '../without-undefined.js';
import { forget, markStarted } from './executions.js';
import { setStatus } from './readiness.js';
import { spareUndos } from './undos.js';

export function started(
  state: RunState,
  node: NodeState,
  { seq, label, round, attempt }: EventOf<'node-started' | 'node-resumed' | 'undo-started'>,
): void {
  const declared = state.plan.graph.get(label);
  const { current } = node;
  markStarted(state, node);
  node.irreversible ||= isIrreversible(declared);
  if (!current.continues && !current.resuming) current.admittedSeq = seq;
  current.retryAt = current.resolution = undefined;
  current.resuming = current.continues = current.isLetGo = false;
  current.attempt = attempt;
  current.execution = seq;
  state.isJustResolved = false;
  const scope = node.within?.scope;
  if (scope) scope.running++;
  const isCheck = declared.kind === 'check';
  state.executions.set(seq, { seq, node, scope, round, isCheck, targets: targetsOf(state, node), plan: state.plan });
  setStatus(state, node, 'running');
}

export function stopped(
  state: RunState,
  node: NodeState,
  event: EventOf<'node-suspended' | 'node-interrupted' | 'undo-interrupted'>,
): void {
  forget(state, node.current.execution);
  if (event.type === 'node-suspended') Object.assign(node.current, { isReplied: false, crashes: 0 });
  else Object.assign(node.current, { continues: true, crashes: node.current.crashes + (event.crashed ? 1 : 0) });
  setStatus(state, node, 'pending');
}

export function finished(state: RunState, event: EventOf<'node-passed' | 'node-skipped' | 'approval-waived'>): void {
  const node = nodeAt(state, event);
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
  const output = scopeOutput(state, node) ?? event.output;
  node.results.push({ seq: event.seq, output });
  node.previous = event.output;
  // What it stored with `once` before a note came has not acted on that note.
  node.passedStartSeq = Math.min(execution, node.current.onces?.values().next().value?.seq ?? execution);
  if (event.output !== undefined) state.valueSeq = event.seq;
  if (plan.digest === state.plan.digest) state.parsedUnder.delete(node);
  else state.parsedUnder.set(node, plan);
  const scope = state.scopes.get(node.label);
  const members = scope?.listed.flatMap((item) => (item.declined ? [] : membersOf(state, item)));
  if (scope && members) scope.bound = members.filter(({ current }) => current.artifacts);
  if (event.kept) markStarted(state, node);
  if (event.message !== undefined) node.mailbox?.unused.delete(event.message);
  if (event.requestId !== undefined) {
    node.lastYes = state.requests.get(event.requestId);
    bind(state, node, node.lastYes?.opened.artifacts);
  }
  setStatus(state, node, 'passed');
  if (node.irreversible && !isLive(state, node)) spareUndos(state, node);
}

export function bind(state: RunState, node: NodeState, artifacts: RoundState['artifacts']): void {
  if (!artifacts) return;
  node.current.artifacts = artifacts;
  if (!node.within) state.bound.add(node);
}

/** They are closed all together, so those that are open are the last. */
export function closeFindings({ sent }: NodeState): void {
  for (const refusal of sent.slice(sent.findLastIndex(({ open }) => !open) + 1)) refusal.open = false;
}

export function refused(state: RunState, event: EventOf<'gate-refused' | 'late-no'>): void {
  const { seq, label, item, by, note, round, items } = event;
  const gate = nodeAt(state, event);
  if (event.type === 'gate-refused') {
    forget(state, gate.current.execution);
    closeFindings(gate);
    gate.lastYes = undefined;
    gate.current.refusal = event;
    setStatus(state, gate, 'refused');
  }
  const finding = withoutUndefined({ from: label, by, note, round, item, items });
  const refusal = { finding, seq, isLate: event.type === 'late-no', open: true };
  gate.sent.push(refusal);
  for (const step of recipientsOf(state, gate, event)) step.received.push(refusal);
}
