import type { RequestState, Timer } from '../state.js';
import { closeRequest } from './ending.js';
import { exhaust, refuse } from './refusal.js';
import { placeOf, type Turn } from './turn.js';
import { endWait } from './waits.js';

/** Fires timers in the order in which they fell due, however late that is noticed. Each event ends its own timer. */
export function fireTimers(turn: Turn): void {
  const { timers } = turn.state;
  while (timers[0] && timers[0].due <= turn.context.now) fire(turn, timers[0]);
}

function fire(turn: Turn, timer: Timer): void {
  switch (timer.kind) {
    case 'deadline':
      expire(turn, timer.request);
      break;
    case 'escalation': {
      const { requestId, label, item, escalation } = timer.request.opened;
      turn.emit({ type: 'request-escalated', requestId, label, item, to: escalation?.to ?? [] });
      break;
    }
    case 'reminder': {
      const { requestId, label, item } = timer.request.opened;
      turn.emit({ type: 'request-reminded', requestId, label, item });
      break;
    }
    case 'claim': {
      const { requestId, label, item } = timer.request.opened;
      turn.emit({ type: 'request-released', requestId, label, item, expired: true });
      break;
    }
    case 'backoff':
      turn.emit({ type: 'backoff-ended', ...placeOf(timer.node), undo: timer.node.undoes && true });
      break;
    case 'wait':
      endWait(turn, timer.node);
      break;
    case 'grace': {
      const { node, seq } = timer.execution;
      turn.emit({ type: 'result-dropped', label: node.label, item: node.item, execution: seq });
      break;
    }
    default:
      timer satisfies never;
  }
}

/** Silence is never a yes. */
function expire(turn: Turn, request: RequestState): void {
  const { kind, label, item, round, expiresAt, quorum = 1 } = request.opened;
  const declared = turn.state.plan.graph.get(label);
  const yeses = request.answers.length;
  const who = yeses === 0 ? 'nobody answered' : `only ${yeses} of ${quorum} said yes to`;
  const message = `${who} "${label}" by its deadline, ${expiresAt}`;
  closeRequest(turn, request, 'expired');
  if (kind === 'budget') exhaust(turn, request.node);
  else if (declared.kind === 'approval' && declared.onTimeout === 'refuse')
    refuse(turn, request.node, { by: null, note: message });
  else turn.emit({ type: 'node-failed', label, item, round, code: 'timed-out', message });
}
