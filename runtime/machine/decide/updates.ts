import type { FilledValue } from '../../../schemas/run/events.js';
import { same } from '../../../schemas/values/json.js';
import type { CommandOf } from '../commands.js';
import type { Plan } from '../plan.js';
import type { RequestState, RunState } from '../state.js';
import { subjectOf } from '../views/subject.js';
import { askForReply } from './asking.js';
import { closeRequest } from './ending.js';
import { askToPay } from './refusal.js';
import type { Turn } from './turn.js';

/** Whether code with the run's fingerprint and this manifest must check the stored values before it uses them. */
export function needsUpdate(state: RunState, plan: Plan): boolean {
  return !state.end?.isOver && (state.plan.digest !== plan.digest || state.parsedUnder.size > 0);
}

/** Moves a run to new wording and schemas. It does nothing if a value was stored after `filled` was worked out. */
export function update(turn: Turn, { plan, filled, valueSeq }: CommandOf<'update'>): void {
  if (valueSeq !== turn.state.valueSeq || !needsUpdate(turn.state, plan)) return;
  turn.emit({ type: 'run-updated', manifest: plan.digest, filled: filled.length > 0 ? [...filled] : undefined }, plan);
  askAgainAfterDefaults(turn, filled);
}

/** Nobody may say yes to a subject that lacks a value which the next step will read. */
export function askAgainAfterDefaults(turn: Turn, filled: readonly FilledValue[]): void {
  const { state } = turn;
  if (filled.length === 0) return;
  for (const request of [...state.open]) {
    if (!state.open.has(request) || same(request.subject, subjectOf(state, request.node, request.opened))) continue;
    askAgain(turn, request, 'its subject has gained a default, so it is asked again when the run goes on');
  }
}

/** Supersedes a request, and sees to it that its question is asked again, under the manifest as it is now. */
export function askAgain(turn: Turn, request: RequestState, reason: string): void {
  const { kind, label } = request.opened;
  const [node, declared] = [request.node, turn.state.plan.graph.get(label)];
  closeRequest(turn, request, 'superseded', reason);
  switch (kind) {
    case 'approval':
    case 'hold':
      // It opens again when its node is next scheduled.
      break;
    case 'budget':
      askToPay(turn, node);
      break;
    case 'suspend':
      if (declared.kind === 'step' && declared.suspend) askForReply(turn, node, declared.suspend, request.opened);
      break;
    default:
      kind satisfies never;
  }
}
