import type { Ending } from '../../../schemas/manifest/manifest.js';
import { endingsOf, hasUndo } from '../../../schemas/manifest/nodes.js';
import { nodeAt, parentsOf } from '../lookup.js';
import type { Plan } from '../plan.js';
import type { Execution, NodeState, RunState } from '../state.js';

// What is left to do when work stops for good.

/** Whether the node's round is owed an undo once it no longer counts. */
export function isUndoable({ graph }: Plan, { label, current, irreversible }: NodeState): boolean {
  return current.started && !current.isUndone && !irreversible && hasUndo(graph.find(label));
}

/**
 * All that is upstream of those of these nodes that are irreversible and have passed: the point of no return. The rounds
 * that a fact rests on were spared when it became one, and later rounds are not before it.
 */
export function pastReturn(
  state: RunState,
  nodes: Iterable<NodeState>,
  hasTakenEffect = ({ irreversible, status }: NodeState): boolean => irreversible && status === 'passed',
): Set<NodeState> {
  const reached = new Set([...nodes].filter(hasTakenEffect));
  for (const node of reached)
    for (const parent of parentsOf(state, node))
      if (!node.within?.outside || parent.within === node.within) reached.add(parent);
  return reached;
}

/** Which of these nodes are owed an undo if they stop now. */
export function toUndo(state: RunState, nodes: readonly NodeState[]): NodeState[] {
  const undoable = nodes.filter((node) => node.role === 'work' && isUndoable(state.plan, node));
  const spared = undoable.length > 0 ? pastReturn(state, nodes) : undefined;
  return undoable.filter((node) => !spared?.has(node));
}

/** The `finally` steps of an ending, in order. A run whose turn never came has none: it holds no key to run them under. */
export function finallySteps(state: RunState, status: Ending): NodeState[] {
  const steps = state.isQueued ? [] : state.plan.finally.filter((step) => endingsOf(step)?.includes(status));
  return steps.map(({ label }) => nodeAt(state, { label }));
}

/** Whether a handler must still be called or waited for if the run ends in this way. */
export function needsCleanup(state: RunState, status: Ending): boolean {
  if (state.undos.size > 0 || finallySteps(state, status).length > 0) return true;
  // The next run must not take the key while a step of this one runs. An irreversible step keeps it past the end.
  const mustDrain = ({ isCheck, node }: Execution): boolean => !isCheck && !node.irreversible;
  if (state.started.exclusive !== undefined && [...state.executions.values()].some(mustDrain)) return true;
  return status !== 'passed' && toUndo(state, [...state.nodes.values()]).length > 0;
}
