import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { isSkipped } from '../../../schemas/manifest/nodes.js';
import type { Drive } from '../commands.js';
import { readerAt } from '../lookup.js';
import type { NodeState, RunState, ScopeState } from '../state.js';
import { followsFact } from '../views/calls.js';
import { executionOf, sharesSlot } from '../views/execution.js';
import { askApproval } from './approvals.js';
import { endCalls } from './calls.js';
import { boundFiles, changedBoundFile, coversAll } from './files.js';
import { admit, logViolations } from './rules.js';
import { advanceEach } from './scopes.js';
import { placeOf, type Turn } from './turn.js';
import { startWait } from './waits.js';

/**
 * Moves every node that can move: first all that needs no slot, then handlers for as long as there are slots. A node is
 * examined once, when it becomes ready, so a long queue is not gone through at every step.
 */
export function schedule(turn: Turn, drive: Drive): void {
  const { state } = turn;
  for (const node of state.unexamined) {
    if (isHalted(state)) return;
    state.unexamined.delete(node);
    advance(turn, node);
    endCalls(turn);
  }
  const { slots, suspectSlots = slots } = drive;
  let suspects = turn.effects.filter((effect) => effect.type === 'execute' && effect.isSuspect).length;
  let used = turn.effects.filter((effect) => effect.type !== 'execute' || !effect.sharesSlot).length;
  const startFrom = (queue: ReadonlySet<NodeState>, room: number): number => {
    for (const node of queue) {
      const needsSlot = !sharesSlot(node);
      if (room <= 0 || (needsSlot && used >= slots) || isHalted(state)) break;
      const isSuspect = needsSlot && state.suspects.has(node);
      if ((isSuspect && suspects >= suspectSlots) || !advance(turn, node) || !start(turn, node, drive)) continue;
      room--;
      if (needsSlot) used++;
      if (isSuspect) suspects++;
    }
    return room;
  };
  startFrom(state.ready, slots);
  for (const scope of state.scopes.values())
    startFrom(scope.beginning, startFrom(scope.continuing, concurrencyOf(state, scope) - scope.running));
}

function isHalted({ end, ending }: RunState): boolean {
  return end !== undefined || (ending !== undefined && ending.awaited.size > 0);
}

function concurrencyOf({ plan }: RunState, { node }: ScopeState): number {
  const declared = plan.graph.find(node.label);
  return (declared?.kind === 'each' ? declared.concurrency : undefined) ?? Number.POSITIVE_INFINITY;
}

/** Does for a ready node all that needs no slot. Says whether its handler may be called. */
function advance(turn: Turn, node: NodeState): boolean {
  if (node.undoes) return true;
  const { state } = turn;
  const declared = state.plan.graph.get(node.label);
  if (isSkipped(declared, readerAt(state, node)) && !(declared.kind === 'approval' && followsFact(node))) {
    turn.emit({ type: SKIPS[declared.kind], ...placeOf(node) });
    return false;
  }
  switch (declared.kind) {
    case 'step':
    case 'check':
      return node.current.resuming === true || admit(turn, node);
    case 'each':
      advanceEach(turn, node, declared);
      return false;
    case 'tool':
      throw new Error(`the tool "${node.label}" cannot be scheduled`);
    case 'approval':
    case 'wait':
      if (!admit(turn, node)) return false;
      logViolations(turn, node);
      if (declared.kind === 'wait') startWait(turn, node, declared);
      else askApproval(turn, node, declared);
      return false;
  }
}

const SKIPS = {
  step: 'node-skipped',
  check: 'node-skipped',
  approval: 'approval-waived',
  wait: 'node-skipped',
  each: 'node-skipped',
  tool: 'node-skipped',
} as const satisfies Record<ManifestNode['kind'], string>;

/** Starts a handler, or asks for the approved files to be hashed first. Says whether either has used up a slot. */
function start(turn: Turn, node: NodeState, { verified }: Drive): boolean {
  const { id, label, item, round, current, undoes } = node;
  const artifacts = boundFiles(turn.state, node);
  if (artifacts.length > 0) {
    const files = verified?.get(id);
    if (!files || !coversAll(files, artifacts)) {
      turn.effects.push({ type: 'verify', id, artifacts });
      return true;
    }
    const change = changedBoundFile(turn.state, node, files);
    if (change !== undefined) {
      const message = `"${label}" did not start: ${change} since it was approved`;
      turn.emit({ type: 'node-failed', label, item, round, code: 'artifact-changed', message });
      return false;
    }
  }
  const attempt = current.attempt + 1;
  if (undoes) turn.emit({ type: 'undo-started', label, item, round, attempt, reason: undoes.reason });
  else if (current.resuming) turn.emit({ type: 'node-resumed', label, item, round, attempt: current.attempt });
  else {
    logViolations(turn, node);
    turn.emit({ type: 'node-started', label, item, round, attempt });
  }
  turn.effects.push(executionOf(turn.state, node));
  return true;
}
