import type { NodeState, RunState } from './state.js';

// How a run and its nodes stand.

export function isDone(node: NodeState): boolean {
  return node.status === 'passed' || node.status === 'skipped';
}

/** Whether the run would move without a person or a wait, now or after a back-off. */
export function hasWorkLeft({ readyCount, delayed, executions }: RunState): boolean {
  return readyCount > 0 || delayed.size > 0 || executions.size > 0;
}

/** Whether there is anything of this node to void. */
export function isTouched(node: NodeState): boolean {
  return node.status !== 'pending' || node.current.started || node.current.grants !== undefined;
}

/** Whether a person must say if it took effect before anything more happens to it. */
export function isInDoubt({ status, irreversible, current }: NodeState): boolean {
  return status === 'failed' && irreversible && (current.mayHaveActed === true || current.returned !== undefined);
}

/** Whether the run waits for something from outside: a person, a time, a message or its turn. */
export function isWaiting({ open, waits, isQueued }: RunState): boolean {
  return open.size > 0 || waits.size > 0 || isQueued;
}

/** Whether the run is ending or has ended for good, so that its work will never go on. */
export function isClosed({ ending, end }: RunState): boolean {
  return ending !== undefined || end?.isOver === true;
}

/** Whether the node may yet start, or carry on. */
export function isLive(state: RunState, { role, within }: NodeState): boolean {
  switch (role) {
    case 'work':
      return !isClosed(state) && !within?.declined;
    case 'finally':
    case 'undo':
      return !state.end?.isOver;
    case 'tool':
    case 'removed':
      return false;
  }
}
