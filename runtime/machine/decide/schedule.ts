import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { hasHandler, isSkipped } from '../../../schemas/manifest/nodes.js';
import type { Drive, StartExecution } from '../commands.js';
import { type NodeState, type RunState, readValue } from '../state.js';
import { askApproval } from './approvals.js';
import { boundFiles, changedBoundFile, coversAll } from './files.js';
import { admit, logViolations } from './rules.js';
import type { Turn } from './turn.js';

/**
 * Moves every node that can move. Both loops also visit the nodes that become ready while they run. Once the slots are
 * used up, only nodes that have not been looked at are visited, so a long queue is not gone through at every step.
 */
export function schedule(turn: Turn, drive: Drive): void {
  const { state } = turn;
  let { slots, suspectSlots = slots } = drive;
  for (const node of state.ready) {
    if (slots <= 0 || state.end) break;
    const isSuspect = state.suspects.has(node);
    if (!advance(turn, node) || (isSuspect && suspectSlots <= 0) || !start(turn, node, drive)) continue;
    slots--;
    if (isSuspect) suspectSlots--;
  }
  for (const node of state.unexamined) {
    if (state.end) return;
    advance(turn, node);
  }
}

/** Does for a ready node all that needs no slot. Says whether its handler may be called. */
function advance(turn: Turn, node: NodeState): boolean {
  const { state } = turn;
  const { label, round, current } = node;
  if (awaitsVoidedHandler(state, label)) return false;
  state.unexamined.delete(node);
  const declared = state.plan.graph.get(label);
  if (isSkipped(declared, (source) => readValue(state, source))) {
    turn.emit({ type: SKIPS[declared.kind], label, round });
    return false;
  }
  if (!current.resuming && !admit(turn, node)) return false;
  if (hasHandler(declared)) return true;
  logViolations(turn, node);
  askApproval(turn, node, declared);
  return false;
}

const SKIPS = {
  step: 'node-skipped',
  check: 'node-skipped',
  approval: 'approval-waived',
} as const satisfies Record<ManifestNode['kind'], string>;

function awaitsVoidedHandler(state: RunState, label: string): boolean {
  for (const execution of state.draining) {
    if (execution.label === label || state.plan.graph.isUpstream(label, execution.label)) return true;
  }
  return false;
}

/** Starts a handler, or asks for the approved files to be hashed first. Says whether either has used up a slot. */
function start(turn: Turn, node: NodeState, { verified }: Drive): boolean {
  const { label, round, current } = node;
  const artifacts = boundFiles(turn.state, label);
  if (artifacts.length > 0) {
    const files = verified?.get(label);
    if (!files || !coversAll(files, artifacts)) {
      turn.effects.push({ type: 'verify', label, artifacts });
      return true;
    }
    const change = changedBoundFile(turn.state, label, files);
    if (change !== undefined) {
      const message = `"${label}" did not start: ${change} since it was approved`;
      turn.emit({ type: 'node-failed', label, round, code: 'artifact-changed', message });
      return false;
    }
  }
  if (current.resuming) turn.emit({ type: 'node-resumed', label, round, attempt: current.attempt });
  else {
    logViolations(turn, node);
    turn.emit({ type: 'node-started', label, round, attempt: current.attempt + 1 });
  }
  turn.effects.push(executionOf(turn.state, node));
  return true;
}

function executionOf(state: RunState, node: NodeState): StartExecution {
  const { label, round, current, received, previous, passedStartSeq } = node;
  return {
    type: 'execute',
    execution: state.seq,
    plan: state.plan,
    label,
    round,
    attempt: current.attempt,
    input: state.input,
    // A late note may come while the step is running, so its gate may decide again before the step has acted on it.
    findings: received
      .filter(({ open, isLate, seq }) => open || (isLate && seq > passedStartSeq))
      .map(({ finding }) => finding),
    history: received.map(({ finding }) => finding),
    previous,
    replies: current.replies.map((reply) => ({ ...reply })),
    isReplied: current.isReplied === true,
    isSuspect: state.suspects.has(node),
  };
}
