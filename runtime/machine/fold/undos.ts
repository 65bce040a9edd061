import type { UndoReason } from '../../../schemas/run/events.js';
import { outputOf } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';
import { pastReturn } from '../views/undos.js';
import { forget } from './executions.js';
import { newNode, refresh, setStatus } from './readiness.js';

/** Call it while the node still has the round that is to be undone. */
export function oweUndo(state: RunState, node: NodeState, reason: UndoReason): void {
  const { current, within } = node;
  current.isUndone = true;
  const startSeq = current.execution ?? state.seq;
  node.undo = newNode(node, { node, reason, output: outputOf(node), startSeq, itemValue: within?.value });
  state.undos.add(node.undo);
  refresh(state, node);
}

/** The undo has passed, or is no longer owed. */
export function closeUndo(state: RunState, undo: NodeState): void {
  forget(state, undo.current.execution);
  state.undos.delete(undo);
  setStatus(state, undo, 'passed');
  if (!undo.undoes) return;
  undo.undoes.node.undo = undefined;
  refresh(state, undo.undoes.node);
}

/** This irreversible step has passed after all, so what is upstream of it stays as it is. */
export function spareUndos(state: RunState, passed: NodeState): void {
  if (state.undos.size === 0) return;
  for (const { undo } of pastReturn(state, [passed])) if (undo && undo.status !== 'running') closeUndo(state, undo);
}
