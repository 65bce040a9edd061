import { isSkipped } from '../../../schemas/manifest/condition.js';
import type { CommandOf, Job } from '../commands.js';
import { type NodeState, type RunState, readValue } from '../state.js';
import { askApproval } from './approvals.js';
import { boundFiles, changedFile, coversAll } from './files.js';
import { admit, logViolations } from './rules.js';
import type { Turn } from './turn.js';

/** How long a new round waits for a voided step that ignores its abort signal. */
export const GRACE_MS = 5000;

/** Moves every node that can move. */
export function schedule(turn: Turn, slots: number, verified?: CommandOf<'verified'>): void {
  const { state } = turn;
  const { now } = turn.context;
  for (const { seq, label, isCheck, voidedAt = now } of state.draining) {
    if (!isCheck && voidedAt + GRACE_MS <= now) turn.emit({ type: 'result-dropped', label, execution: seq });
  }
  let free = slots;
  // The loop also visits the nodes that become ready while it runs.
  for (const node of state.ready) {
    if (state.end) return;
    const { label, round, current } = node;
    if ((current.retryAt ?? now) > now || awaitsVoidedHandler(state, label)) continue;
    const declared = state.plan.graph.get(label);
    if (isSkipped(declared, (source) => readValue(state, source))) {
      turn.emit({ type: declared.kind === 'approval' ? 'approval-waived' : 'node-skipped', label, round });
      continue;
    }
    if (!current.resuming && !admit(turn, node)) continue;
    if (declared.kind === 'approval') {
      logViolations(turn, node);
      askApproval(turn, node);
    } else if (free > 0 && filesStand(turn, node, verified)) {
      free--;
      execute(turn, node);
    }
  }
}

/** When a driver must look again although nothing has happened. */
export function nextWake(state: RunState, now: number): number | undefined {
  let wake = Number.POSITIVE_INFINITY;
  for (const { current } of state.ready)
    if ((current.retryAt ?? now) > now) wake = Math.min(wake, current.retryAt ?? wake);
  for (const { isCheck, voidedAt = now } of state.draining) if (!isCheck) wake = Math.min(wake, voidedAt + GRACE_MS);
  return state.end || wake === Number.POSITIVE_INFINITY ? undefined : wake;
}

function awaitsVoidedHandler(state: RunState, label: string): boolean {
  for (const execution of state.draining) {
    if (execution.label === label || state.plan.graph.isUpstream(label, execution.label)) return true;
  }
  return false;
}

function filesStand(turn: Turn, { label, round }: NodeState, verified?: CommandOf<'verified'>): boolean {
  const artifacts = boundFiles(turn.state, label);
  if (artifacts.length === 0) return true;
  if (verified?.label !== label || !coversAll(verified.files, artifacts)) {
    turn.effects.push({ type: 'verify', label, artifacts });
    return false;
  }
  const change = changedFile(artifacts, verified.files);
  if (change === undefined) return true;
  const message = `"${label}" did not start: ${change} since it was approved`;
  turn.emit({ type: 'node-failed', label, round, code: 'artifact-changed', message });
  return false;
}

function execute(turn: Turn, node: NodeState): void {
  const { label, round, current } = node;
  if (current.resuming) turn.emit({ type: 'node-resumed', label, round, attempt: current.attempt });
  else {
    logViolations(turn, node);
    turn.emit({ type: 'node-started', label, round, attempt: current.attempt + 1 });
  }
  turn.effects.push(jobOf(node, turn.state.seq));
}

/** The work of a node that has just started, given the seq of its start. */
export function jobOf({ label, round, current, received, previous }: NodeState, execution: number): Job {
  return {
    type: 'execute',
    execution,
    label,
    round,
    attempt: current.attempt,
    findings: received.filter(({ open }) => open).map(({ finding }) => finding),
    history: received.map(({ finding }) => finding),
    previous,
    reply: current.reply,
  };
}
