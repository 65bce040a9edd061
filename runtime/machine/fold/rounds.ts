import type { EventOf, UndoReason } from '../../../schemas/run/events.js';
import { allFrom, membersOf, nodeAt, recipientsOf } from '../lookup.js';
import type { Plan } from '../plan.js';
import { isInDoubt, isTouched } from '../standing.js';
import type { NodeState, RunState } from '../state.js';
import { voidedWith } from '../views/calls.js';
import { isUndoable, toUndo } from '../views/undos.js';
import { voidCalls } from './calls.js';
import { drain, forget } from './executions.js';
import { newRound, refresh, setStatus } from './readiness.js';
import { oweUndo } from './undos.js';

// The two ways in which a round stops counting: it is voided, to be done again, or stopped for good.

export function kickedBack(state: RunState, event: EventOf<'kickback'>): void {
  const gate = nodeAt(state, event);
  if (event.spent.length > 0) {
    gate.kickbacksSent++;
    for (const step of recipientsOf(state, gate, event)) step.kickbacksReceived++;
    state.kickbacks++;
  }
  const picked = state.plan.graph.get(event.target).scope;
  const voided = event.voided.flatMap((label) =>
    event.items && state.plan.graph.get(label).scope === picked
      ? event.items.map((item) => nodeAt(state, { label, item }))
      : allFrom(state, gate, label),
  );
  for (const node of voided) node.voidedSeq = event.seq;
  voidNodes(state, voided, 'kickback', state.plan);
}

/** `plan` is the one under which the undos will run. */
export function voidNodes(state: RunState, nodes: readonly NodeState[], reason: UndoReason, plan: Plan): void {
  const touched = [...new Set([...nodes, ...voidedWith(state, nodes)])].filter(isTouched);
  for (const node of touched) voidCalls(state, node);
  for (const node of touched) {
    drain(state, node);
    if (isUndoable(plan, node)) oweUndo(state, node, reason);
    if (node.results.at(-1)?.output !== undefined) node.results.push({ seq: state.seq });
    if (node.current.started) node.round++;
    node.current = newRound();
    state.bound.delete(node);
    setStatus(state, node, 'pending');
  }
  for (const { label, within } of touched) {
    const revived = within?.declined?.label === label ? within : undefined;
    if (revived) revived.declined = undefined;
    for (const item of revived ? [revived] : (state.scopes.get(label)?.listed ?? []))
      for (const member of membersOf(state, item)) refresh(state, member);
  }
}

/** Call it once the nodes are no longer live. Without a reason, nothing is waited for or undone. */
export function stopNodes(state: RunState, nodes: readonly NodeState[], reason: UndoReason | undefined): void {
  // Undos are owed first, so that a scope never looks finished in between.
  if (reason) for (const node of toUndo(state, nodes)) oweUndo(state, node, reason);
  for (const node of nodes) {
    const { status, irreversible, within, current } = node;
    // A running irreversible step is left to finish, and its outcome follows in the log.
    const stays = status === 'running' && irreversible;
    if (status === 'running' && !stays) {
      if (reason && !state.executions.get(current.execution ?? 0)?.isCheck) drain(state, node);
      else forget(state, current.execution);
    }
    const isMoot = status === 'failed' && within?.declined && !isInDoubt(node);
    if (isMoot || status === 'waiting' || (status === 'running' && !stays)) setStatus(state, node, 'pending');
    else refresh(state, node);
  }
}
