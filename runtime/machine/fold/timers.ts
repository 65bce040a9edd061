import type { RunState, Timer } from '../state.js';

/** Timers that are due at the same time keep the order in which they were set. */
export function setTimer({ timers }: RunState, timer: Timer): void {
  timers.splice(timers.findLastIndex(({ due }) => due <= timer.due) + 1, 0, timer);
}

/** A timer is never cancelled: it is dropped when it reaches the front and what it was set for is gone. */
export function dropEndedTimers(state: RunState): void {
  while (state.timers[0] && !isPending(state, state.timers[0])) state.timers.shift();
}

function isPending(state: RunState, timer: Timer): boolean {
  switch (timer.kind) {
    case 'deadline':
      return state.open.has(timer.request);
    case 'escalation':
      return state.open.has(timer.request) && !timer.request.escalated;
    case 'reminder':
      return state.open.has(timer.request) && timer.request.remindAt === timer.due;
    case 'claim':
      return timer.request.claim?.seq === timer.seq;
    case 'backoff':
      return state.delayed.has(timer.node) && timer.node.current.retryAt === timer.due;
    case 'wait':
      return state.waits.has(timer.node) && timer.node.current.wait?.seq === timer.seq;
    case 'grace':
      return state.draining.has(timer.execution);
  }
}
