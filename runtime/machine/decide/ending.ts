import type { EventOf, Failure } from '../../../schemas/run/events.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { hasWorkLeft, isDone, nodeOf, type RequestState, type RunState } from '../state.js';
import type { Turn } from './turn.js';

export function closeRequest(
  turn: Turn,
  request: RequestState,
  state: EventOf<'request-closed'>['state'],
  reason?: string,
): void {
  const { requestId, label } = request.opened;
  turn.emit({ type: 'request-closed', requestId, label, state, reason });
}

/** Ends the run at once and for good. */
export function failRun(turn: Turn, failure: Failure): void {
  for (const request of turn.state.open) closeRequest(turn, request, 'cancelled');
  turn.emit({ type: 'run-failed', failure });
}

/** Ends a run in which nothing can move. Only its own code passes it: newer code may have added a gate. */
export function conclude(turn: Turn, isDriven: boolean): void {
  const { state } = turn;
  if (state.end || hasWorkLeft(state) || state.open.size > 0) return;
  if (state.failed.size > 0) turn.emit({ type: 'run-failed' });
  else if (isDriven) {
    const stuck = state.plan.graph.sorted.find(({ label }) => !isDone(nodeOf(state, label)));
    if (stuck) throw new Error(`nothing can move, yet "${stuck.label}" is not done`);
    turn.emit({ type: 'run-passed' });
  }
}

export function cancel(turn: Turn, { by, note }: CommandOf<'cancel'>): void {
  const { state } = turn;
  if (state.end?.status === 'cancelled') return;
  if (state.end?.isOver) throw endedError(state, 'cancelled');
  for (const request of state.open) closeRequest(turn, request, 'cancelled');
  turn.emit({ type: 'run-cancelled', by, note });
}

export function endedError({ started, end }: RunState, action: string): RemandError {
  const failure = end?.failure;
  const how =
    end?.status === 'failed'
      ? `has failed${failure ? ` at "${failure.label}" (${failure.code})` : ''}`
      : end?.status === 'passed'
        ? 'has passed'
        : 'was cancelled';
  return new RemandError('run-ended', `run ${started.runId} ${how}, so it cannot be ${action}`);
}
