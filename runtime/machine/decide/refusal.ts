import { nameKey } from '../../../schemas/manifest/people.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { isTouched, nodeOf, type RunState, targetsOf } from '../state.js';
import { kickbacksLeft, routeBudgets } from '../views/budgets.js';
import { aboutOf } from '../views/subject.js';
import { termsOf } from './approvals.js';
import { openRequest } from './asking.js';
import { closeRequest, failRun } from './ending.js';
import type { Turn } from './turn.js';

interface No {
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
  else if (declared.kind === 'step' || declared.onExhausted !== 'ask') exhaust(turn, label);
  else {
    const question = `"${label}" said no and has no kickbacks left. Send it back to "${target}" once more?`;
    openRequest(turn, gate, { kind: 'budget', question, about: aboutOf(state, label), ...termsOf(state, declared) });
  }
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
  supersede(turn, voided);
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

export function supersede(turn: Turn, labels: readonly string[]): void {
  const voided = new Set(labels);
  for (const request of turn.state.open)
    if (voided.has(request.opened.label)) closeRequest(turn, request, 'superseded');
}

/** When and where a gate was asked, by a request or by the start of a check. */
interface Asking {
  readonly label: string;
  readonly round: number;
  readonly seq: number;
  readonly targets: readonly string[];
}

/** A late no decides nothing and costs nothing. Returns whether its note reaches the step that will be redone. */
export function keepLateNote(turn: Turn, { label, round, seq, targets }: Asking, no: No): boolean {
  const { state } = turn;
  const { by, note, target = targets[0] } = no;
  if (state.end || target === undefined || !targets.includes(target)) return false;
  if (!state.plan.graph.find(label) || !state.plan.graph.find(target)) return false;
  const step = nodeOf(state, target);
  const isRepeat = step.received.some(
    ({ finding }) =>
      finding.from === label &&
      finding.round === round &&
      finding.note === note &&
      nameKey(finding.by ?? '') === nameKey(by ?? ''),
  );
  if (isRepeat) return true;
  const gate = nodeOf(state, label);
  const awaitsPayment = gate.round === round && gate.current.refusal?.target === target;
  const awaitsRework = !step.current.started && step.status !== 'skipped' && step.lastStartSeq < seq;
  if (!awaitsPayment && !awaitsRework) return false;
  turn.emit({ type: 'late-no', label, round, by, note, target });
  return true;
}
