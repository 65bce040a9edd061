import type { EventOf } from '../../../schemas/run/events.js';
import { idOf, nodeAt } from '../lookup.js';
import type { RunState } from '../state.js';
import { markStarted } from './executions.js';
import { mailboxOf, setStatus } from './readiness.js';
import { setTimer } from './timers.js';

export function waitStarted(state: RunState, event: EventOf<'wait-started'>): void {
  const node = nodeAt(state, event);
  const due = event.until ?? event.expiresAt;
  markStarted(state, node);
  node.current.wait = event;
  setStatus(state, node, 'waiting');
  if (due !== undefined) setTimer(state, { kind: 'wait', due: Date.parse(due), node, seq: event.seq });
}

export function messageReceived(state: RunState, event: EventOf<'message-received'>): void {
  const { seq, label, id, value } = event;
  mailboxOf(state, event).unused.set(seq, { label, value });
  if (id !== undefined) state.messageIds.set(idOf({ label, item: id }), event);
  state.valueSeq = seq;
}
