import type { RequestState, RunState } from '../state.js';
import { closeRequest } from './ending.js';
import { exhaust, refuse } from './refusal.js';
import type { Turn } from './turn.js';

interface Timer {
  readonly due: number;
  readonly request: RequestState;
  readonly fire: (turn: Turn, request: RequestState) => void;
}

/** When the next deadline, escalation or end of a claim is due. */
export function nextTimer(state: RunState): number | undefined {
  return timersOf(state)[0]?.due;
}

/** Fires timers in the order in which they fell due, however late that is noticed. */
export function fireTimers(turn: Turn): void {
  for (const { due, request, fire } of timersOf(turn.state)) {
    if (due > turn.context.now) return;
    if (request.state === 'pending') fire(turn, request);
  }
}

function timersOf(state: RunState): Timer[] {
  const timers: Timer[] = [];
  for (const request of state.open) {
    const { opened, escalated, claim } = request;
    if (opened.expiresAt) timers.push({ due: Date.parse(opened.expiresAt), request, fire: expire });
    if (opened.escalation && !escalated)
      timers.push({ due: Date.parse(opened.escalation.at), request, fire: escalate });
    if (claim) timers.push({ due: Date.parse(claim.expiresAt), request, fire: endClaim });
  }
  return timers.sort((left, right) => left.due - right.due);
}

function escalate(turn: Turn, { opened: { requestId, label, escalation } }: RequestState): void {
  turn.emit({ type: 'request-escalated', requestId, label, to: escalation?.to ?? [] });
}

function endClaim(turn: Turn, { opened: { requestId, label } }: RequestState): void {
  turn.emit({ type: 'request-released', requestId, label, expired: true });
}

/** Silence is never a yes. */
function expire(turn: Turn, request: RequestState): void {
  const { kind, label, round, expiresAt, quorum = 1 } = request.opened;
  const declared = turn.state.plan.graph.get(label);
  const yeses = request.answers.length;
  const who = yeses === 0 ? 'nobody answered' : `only ${yeses} of ${quorum} said yes to`;
  const message = `${who} "${label}" by its deadline, ${expiresAt}`;
  closeRequest(turn, request, 'expired');
  if (kind === 'budget') exhaust(turn, label);
  else if (declared.kind === 'approval' && declared.onTimeout === 'refuse')
    refuse(turn, label, { by: null, note: message });
  else turn.emit({ type: 'node-failed', label, round, code: 'timed-out', message });
}
