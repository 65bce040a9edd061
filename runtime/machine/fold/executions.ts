import { hasUndo } from '../../../schemas/manifest/nodes.js';
import { GRACE_MS, type NodeState, type RunState } from '../state.js';
import { refresh } from './readiness.js';
import { setTimer } from './timers.js';

/** Counts the round for the rules. An undo is no round of its step. */
export function markStarted({ starts, seq }: RunState, { label, current, undoes }: NodeState): void {
  if (current.started) return;
  current.started = true;
  if (undoes) return;
  const known = starts.get(label);
  if (known) known.rounds++;
  else starts.set(label, { rounds: 1, firstSeq: seq });
}

/** The run no longer waits for this execution. */
export function forget(state: RunState, seq: number | undefined): void {
  if (seq === undefined) return;
  const execution = state.executions.get(seq);
  state.lost.delete(seq);
  if (!execution) return;
  state.executions.delete(seq);
  state.ending?.awaited.delete(seq);
  if (execution.scope) execution.scope.running--;
  if (!state.draining.delete(execution)) return;
  execution.node.draining--;
  refresh(state, execution.node);
}

/**
 * The result of the node's running handler no longer counts, but its end is waited for. A step that ignores its signal
 * is given up on after a while, unless it has an undo: that would come before the effect that it is to undo.
 */
export function drain(state: RunState, node: NodeState): void {
  const execution = state.executions.get(node.current.execution ?? 0);
  if (!execution || state.draining.has(execution)) return;
  state.draining.add(execution);
  node.draining++;
  if (execution.isCheck || hasUndo(execution.plan.graph.find(node.label))) return;
  setTimer(state, { kind: 'grace', due: Date.parse(state.updatedAt) + GRACE_MS, execution });
}
