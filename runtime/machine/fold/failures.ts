import type { EventOf } from '../../../schemas/run/events.js';
import { nodeAt, undoAt } from '../lookup.js';
import { isInDoubt } from '../standing.js';
import type { NodeState, RunState } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';
import { forget } from './executions.js';
import { refresh, setStatus } from './readiness.js';
import { setTimer } from './timers.js';

export function failed(state: RunState, node: NodeState, event: EventOf<'node-failed' | 'undo-failed'>): void {
  const { code, label, item, message, causes, retryAt } = event;
  const { noEffect, returned } = event.type === 'node-failed' ? event : {};
  const { current } = node;
  const execution = state.executions.get(current.execution ?? 0);
  forget(state, current.execution);
  if (execution && node.irreversible && (code === 'interrupted' || code === 'timed-out')) {
    state.lost.set(execution.seq, execution);
  }
  current.failedAttempts++;
  current.crashes = 0;
  current.continues = false;
  current.failure = withoutUndefined({ code: node.undoes ? 'undo-failed' : code, label, item, message, causes });
  current.mayHaveActed = code !== 'artifact-changed' && !noEffect;
  if (node.irreversible && code === 'output-invalid') current.returned = returned ?? {};
  current.retryAt = retryAt === undefined ? undefined : Date.parse(retryAt);
  if (current.retryAt !== undefined) setTimer(state, { kind: 'backoff', due: current.retryAt, node });
  setStatus(state, node, retryAt === undefined ? 'failed' : 'pending');
  // In an item that was declined, only doubt still needs someone's attention.
  if (node.role === 'work' && node.within?.declined && !isInDoubt(node)) setStatus(state, node, 'pending');
}

export function backoffEnded(state: RunState, event: EventOf<'backoff-ended'>): void {
  const node = event.undo ? undoAt(state, event) : nodeAt(state, event);
  node.current.retryAt = undefined;
  setStatus(state, node, 'pending');
}

export function retried(state: RunState, { labels, inItems = [], undos = [] }: EventOf<'run-retried'>): void {
  state.end = undefined;
  const places = [...labels.map((label) => ({ label })), ...inItems];
  for (const node of [...places.map((place) => nodeAt(state, place)), ...undos.map((place) => undoAt(state, place))]) {
    Object.assign(node.current, { failedAttempts: 0, returned: undefined });
    setStatus(state, node, 'pending');
  }
}

/** If it is done, the next event of the same write passes it. */
export function resolved(state: RunState, event: EventOf<'node-resolved'>): void {
  const { by, done } = event;
  const node = nodeAt(state, event);
  if (!state.end?.isOver) state.end = undefined;
  state.isJustResolved = true;
  node.current.resolution = { by, done };
  setStatus(state, node, 'pending');
}

export function succeededLate(state: RunState, event: EventOf<'late-success'>): void {
  const node = nodeAt(state, event);
  forget(state, event.execution);
  state.ranTwice.add(node);
  // Whatever becomes of the later attempt, there must be no further one.
  node.current.returned ??= {};
  refresh(state, node);
}
