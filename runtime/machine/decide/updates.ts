import type { FilledValue } from '../../../schemas/run/events.js';
import { same } from '../../../schemas/values/json.js';
import type { CommandOf } from '../commands.js';
import type { Plan } from '../plan.js';
import { nodeOf, type RunState } from '../state.js';
import { subjectOf } from '../views/subject.js';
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
    if (!state.open.has(request) || same(request.subject, subjectOf(state, request.opened))) continue;
    closeRequest(
      turn,
      request,
      'superseded',
      'its subject has gained a default, so it is asked again when the run goes on',
    );
    // Other requests open again when their node is next scheduled. This kind opens only on a no.
    if (request.opened.kind === 'budget') askToPay(turn, nodeOf(state, request.opened.label));
  }
}
