import type { EventOf } from '../../../schemas/run/events.js';
import { nodeOf, type RunState } from '../state.js';
import { forget, setStatus } from './nodes.js';
import { setTimer } from './timers.js';

export function failed(state: RunState, event: EventOf<'node-failed'>): void {
  const { code, label, message, causes, retryAt, noEffect, returned } = event;
  const node = nodeOf(state, label);
  const { current } = node;
  const execution = state.executions.get(current.execution ?? 0);
  forget(state, current.execution);
  if (execution && node.irreversible && (code === 'interrupted' || code === 'timed-out')) {
    state.lost.set(execution.seq, execution);
  }
  current.failedAttempts++;
  current.crashes = 0;
  current.continues = false;
  current.failure = causes ? { code, label, message, causes } : { code, label, message };
  current.mayHaveActed = code !== 'artifact-changed' && !noEffect;
  if (node.irreversible && code === 'output-invalid') current.returned = returned ?? {};
  current.retryAt = retryAt === undefined ? undefined : Date.parse(retryAt);
  if (current.retryAt !== undefined) setTimer(state, { kind: 'backoff', due: current.retryAt, node });
  setStatus(state, node, retryAt === undefined ? 'failed' : 'pending');
}

export function backoffEnded(state: RunState, { label }: EventOf<'backoff-ended'>): void {
  const node = nodeOf(state, label);
  node.current.retryAt = undefined;
  setStatus(state, node, 'pending');
}

export function retried(state: RunState, { labels }: EventOf<'run-retried'>): void {
  state.end = undefined;
  for (const label of labels) {
    const node = nodeOf(state, label);
    Object.assign(node.current, { failedAttempts: 0, returned: undefined });
    setStatus(state, node, 'pending');
  }
}

/** If it is done, the next event of the same write passes it. */
export function resolved(state: RunState, { label, by, done }: EventOf<'node-resolved'>): void {
  const node = nodeOf(state, label);
  if (!state.end?.isOver) state.end = undefined;
  state.isJustResolved = true;
  node.current.resolution = { by, done };
  setStatus(state, node, 'pending');
}

export function succeededLate(state: RunState, { label, execution }: EventOf<'late-success'>): void {
  forget(state, execution);
  state.ranTwice.add(label);
  // Whatever becomes of the later attempt, there must be no further one.
  nodeOf(state, label).current.returned ??= {};
}
