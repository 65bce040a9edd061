import { isGate, isIrreversible } from '../../../schemas/manifest/nodes.js';
import { type EventOf, endsForGood } from '../../../schemas/run/events.js';
import { nodeAt } from '../lookup.js';
import type { Plan } from '../plan.js';
import { isDone } from '../standing.js';
import type { NodeState, RunOutcome, RunState } from '../state.js';
import { finallySteps } from '../views/undos.js';
import { forget } from './executions.js';
import { closeFindings } from './nodes.js';
import { layOut, refresh, setStatus } from './readiness.js';
import { planReminder } from './requests.js';
import { stopNodes, voidNodes } from './rounds.js';
import { closeUndo } from './undos.js';
import { repin } from './values.js';

export function dequeued(state: RunState): void {
  state.isQueued = false;
  layOut(state);
}

export function beganEnding(state: RunState, event: EventOf<'run-ending'>): void {
  const { status, failure, declined, by, note } = event;
  const awaited = [...state.executions.values()].filter(({ node }) => !node.undoes).map(({ seq }) => seq);
  state.end = undefined;
  state.ending = { outcome: { status, failure, declined, by, note }, awaited: new Set(awaited) };
  // A voided check was left to run for its note, which nobody will read now.
  for (const { seq, isCheck } of state.draining) if (isCheck) forget(state, seq);
  stopNodes(state, [...state.nodes.values()], status === 'passed' ? undefined : status);
  skipFinallySteps(state, finallySteps(state, status));
}

/** Gives the next `finally` step its turn, once everything else has settled. */
export function advanceEnding(state: RunState): void {
  const { ending } = state;
  if (!ending || state.unsettledCount > 0 || ending.awaited.size > 0) return;
  ending.next = finallySteps(state, ending.outcome.status).find((step) => !isDone(step));
  if (ending.next) refresh(state, ending.next);
}

type End = EventOf<'run-passed' | 'run-declined' | 'run-failed' | 'run-cancelled'>;

export function ended(state: RunState, event: End): void {
  const isOver = endsForGood(event);
  state.end = { ...outcomeOf(event), isOver, seq: event.seq, at: event.at };
  state.isJustResolved = false;
  if (!isOver) return;
  state.ending = undefined;
  state.isQueued = false;
  for (const undo of state.undos) closeUndo(state, undo);
  for (const { seq } of state.draining) forget(state, seq);
  if (event.type !== 'run-passed') stopNodes(state, [...state.nodes.values()], undefined);
  skipFinallySteps(state, []);
}

function outcomeOf(event: End): RunOutcome {
  switch (event.type) {
    case 'run-passed':
      return { status: 'passed' };
    case 'run-declined':
      return { status: 'declined', declined: { label: event.label, by: event.by, note: event.note } };
    case 'run-failed':
      return { status: 'failed', failure: event.failure };
    case 'run-cancelled':
      return { status: 'cancelled', by: event.by, note: event.note };
  }
}

function skipFinallySteps(state: RunState, except: readonly NodeState[]): void {
  for (const { label } of state.plan.finally) {
    const step = nodeAt(state, { label });
    if (step.status === 'pending' && !except.includes(step)) setStatus(state, step, 'skipped');
  }
}

export function migrated(state: RunState, event: EventOf<'run-migrated'>, plan: Plan): void {
  const places = [...event.voided.map((label) => ({ label })), ...(event.voidedInItems ?? [])];
  const voided = places.map((place) => nodeAt(state, place));
  // The items of a scope that a migration voids may stand, and so may the messages for them.
  for (const node of voided) if (!state.scopes.has(node.label)) node.voidedSeq = event.seq;
  voidNodes(state, voided, 'migration', plan);
  state.plan = plan;
  for (const node of state.nodes.values()) {
    const declared = plan.graph.find(node.label);
    // A yes that waits to be kept was given under terms that may have changed.
    if (node.status !== 'passed') node.lastYes = undefined;
    if (!declared || !isGate(declared)) closeFindings(node);
    node.irreversible ||= node.current.started && isIrreversible(declared);
    for (const rule of event.revoked) node.current.grants?.delete(rule);
  }
  layOut(state);
  repin(state, event, plan);
  for (const request of state.open) planReminder(state, request);
}
