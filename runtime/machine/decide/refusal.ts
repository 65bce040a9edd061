import { isGate } from '../../../schemas/manifest/nodes.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { isTouched, type NodeState, nodeOf, type RunState, targetsOf } from '../state.js';
import { kickbacksLeft, routeBudgets } from '../views/budgets.js';
import { aboutOf } from '../views/subject.js';
import { termsOf } from './approvals.js';
import { openRequest } from './asking.js';
import { closeRequest, failRun } from './ending.js';
import type { Turn } from './turn.js';

export interface No {
  readonly by: string | null;
  readonly note: string;
  readonly target?: string;
}

/** What a no does: it goes back to its target, waits for someone to pay for it, or ends the run. */
export function refuse(turn: Turn, label: string, { by, note, target: chosen }: No): void {
  const { state } = turn;
  const gate = nodeOf(state, label);
  const declared = state.plan.graph.get(label);
  const target = chosen ?? targetsOf(state, label)[0];
  turn.emit({ type: 'gate-refused', label, round: gate.round, by, note, target });
  if (target === undefined) failRun(turn, { code: 'refused', label, message: note });
  else if (kickbacksLeft(state, label, target) > 0) kickBack(turn, label, target);
  else if (isGate(declared) && declared.onExhausted === 'ask') askToPay(turn, gate);
  else exhaust(turn, label);
}

export function askToPay(turn: Turn, gate: NodeState): void {
  const { state } = turn;
  const { label } = gate;
  const { target } = waitingRefusal(state, label);
  const question = `"${label}" said no and has no kickbacks left. Send it back to "${target}" once more?`;
  const terms = termsOf(state, state.plan.graph.get(label));
  openRequest(turn, gate, { kind: 'budget', question, about: aboutOf(state, label), ...terms });
}

/** A person pays for the no that waits at this gate. It spends nothing, so it cannot starve another gate. */
export function payForRefusal(turn: Turn, label: string, paidBy: string): void {
  const { target } = waitingRefusal(turn.state, label);
  if (target === undefined) throw new Error(`the no at "${label}" has no target`);
  kickBack(turn, label, target, paidBy);
}

export function exhaust(turn: Turn, label: string): void {
  failRun(turn, { code: 'budget-exhausted', label, message: waitingRefusal(turn.state, label).note });
}

function waitingRefusal(state: RunState, label: string): EventOf<'gate-refused'> {
  const { refusal } = nodeOf(state, label).current;
  if (!refusal) throw new Error(`"${label}" has not said no`);
  return refusal;
}

function kickBack(turn: Turn, label: string, target: string, paidBy?: string): void {
  const { state } = turn;
  const voided = touchedFrom(state, target);
  // The compiler rules this out, but only within one version of a workflow.
  const irreversible = voided.find((other) => nodeOf(state, other).irreversible);
  if (irreversible !== undefined) {
    const message = `the no at "${label}" would redo "${irreversible}", which is irreversible and has started: ${waitingRefusal(state, label).note}`;
    failRun(turn, { code: 'irreversible-rework', label, message });
    return;
  }
  const { by } = waitingRefusal(state, label);
  supersede(
    turn,
    voided,
    `${by === null ? `"${label}" said no` : `${by} said no at "${label}"`}, and "${target}" is redone`,
  );
  const budgets = paidBy === undefined ? routeBudgets(state, label, target) : [];
  turn.emit({
    type: 'kickback',
    label,
    round: nodeOf(state, label).round,
    target,
    voided,
    spent: budgets.map(({ on }) => (on === 'step' ? 'target' : on)),
    left: kickbacksLeft(state, label, target) - (budgets.length > 0 ? 1 : 0),
    paidBy,
  });
}

/** The target and all downstream of it that has anything to void. Nothing has moved past an untouched node. */
function touchedFrom(state: RunState, target: string): string[] {
  const reached = new Set([target]);
  for (const label of reached) {
    for (const dependent of state.plan.graph.dependents(label)) {
      const node = nodeOf(state, dependent.label);
      if (isTouched(node)) reached.add(node.label);
    }
  }
  return [...reached];
}

export function supersede(turn: Turn, labels: readonly string[], reason: string): void {
  const voided = new Set(labels);
  for (const request of turn.state.open)
    if (voided.has(request.opened.label)) closeRequest(turn, request, 'superseded', reason);
}
