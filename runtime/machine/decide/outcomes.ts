import { resolveApprovers } from '../../../schemas/manifest/people.js';
import type { EventOf } from '../../../schemas/run/events.js';
import type { CommandOf, Outcome } from '../commands.js';
import { type Execution, type NodeState, nodeOf, type RunState, targetsOf } from '../state.js';
import { openRequest } from './asking.js';
import { keepLateNote, refuse } from './refusal.js';
import type { Turn } from './turn.js';

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;

/** Whether a handler should go on. A voided check does: its note may still help. */
export function isWanted(state: RunState, seq: number): boolean {
  const execution = state.executions.get(seq);
  return execution ? execution.voidedAt === undefined || execution.isCheck : state.lost.has(seq);
}

export function recover(turn: Turn): void {
  for (const execution of turn.state.executions.keys()) {
    settle(turn, { type: 'settle', execution, outcome: { kind: 'interrupted' } });
  }
}

/** Takes a handler's outcome. One from an execution that the log no longer knows is ignored: that is the fence. */
export function settle(turn: Turn, { execution: seq, outcome }: CommandOf<'settle'>): void {
  const { state } = turn;
  const lost = state.lost.get(seq);
  if (lost) {
    settleLost(turn, lost, outcome);
    return;
  }
  const execution = state.executions.get(seq);
  if (!execution) return;
  if (execution.voidedAt === undefined) {
    record(turn, nodeOf(state, execution.label), outcome);
    return;
  }
  turn.emit({ type: 'result-dropped', label: execution.label, execution: seq });
  if (outcome.kind === 'refused') keepLateNote(turn, execution, { by: null, ...outcome });
}

function settleLost(turn: Turn, { seq, label }: Execution, outcome: Outcome): void {
  if (outcome.kind !== 'passed' && outcome.kind !== 'failed') return;
  const node = nodeOf(turn.state, label);
  if (node.current.execution === seq) record(turn, node, outcome);
  else if (outcome.kind === 'failed')
    turn.emit({ type: 'result-dropped', label, execution: seq, message: outcome.message });
  else turn.emit({ type: 'result-dropped', label, execution: seq, output: outcome.output, message: 'it passed' });
}

function record(turn: Turn, node: NodeState, outcome: Outcome): void {
  const { label, round } = node;
  switch (outcome.kind) {
    case 'passed':
      turn.emit({ type: 'node-passed', label, round, output: outcome.output, note: outcome.note });
      break;
    case 'refused': {
      const problem = wrongTarget(turn.state, label, outcome.target);
      if (problem) fail(turn, node, 'output-invalid', `"${label}" returned an invalid verdict: target: ${problem}`);
      else refuse(turn, label, { by: null, note: outcome.note, target: outcome.target });
      break;
    }
    case 'suspended': {
      const declared = turn.code.graph.get(label);
      if (declared.kind !== 'step' || !declared.suspend) {
        fail(turn, node, 'output-invalid', `"${label}" suspended, but does not declare "suspend"`);
        break;
      }
      const { question, value: form, approvers, timeoutMs } = declared.suspend;
      turn.emit({ type: 'node-suspended', label, round });
      openRequest(turn, node, {
        kind: 'suspend',
        question,
        about: [],
        detail: outcome.detail,
        form,
        approvers: resolveApprovers(approvers, turn.state.started.by),
        timeoutMs,
      });
      break;
    }
    case 'failed':
      fail(turn, node, outcome.code, outcome.message, outcome.stack);
      break;
    case 'interrupted':
      if (node.irreversible) {
        const message = `"${label}" is irreversible and was interrupted: find out whether it took effect before you retry the run`;
        fail(turn, node, 'interrupted', message);
      } else turn.emit({ type: 'node-interrupted', label, round });
      break;
    default:
      outcome satisfies never;
  }
}

function fail(
  turn: Turn,
  node: NodeState,
  code: EventOf<'node-failed'>['code'],
  message: string,
  stack?: string,
): void {
  const { label, round, current } = node;
  const declared = turn.state.plan.graph.get(label);
  const retries = declared.kind === 'approval' || node.irreversible ? 0 : (declared.retries ?? 0);
  const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** current.failedAttempts, LONGEST_BACKOFF_MS);
  const retryAt = current.failedAttempts < retries ? turn.after(backoff) : undefined;
  turn.emit({ type: 'node-failed', label, round, code, message, stack, retryAt });
}

/** Says why a no at this gate cannot go to the chosen target. */
export function wrongTarget(state: RunState, gate: string, chosen: string | undefined): string | undefined {
  const targets = targetsOf(state, gate);
  if (chosen === undefined || targets.includes(chosen)) return undefined;
  if (targets.length === 0) return `a no at "${gate}" ends the run, so it takes no target`;
  return `a no at "${gate}" can go to ${targets.map((target) => `"${target}"`).join(' or ')}, not to ${JSON.stringify(chosen.slice(0, 80))}`;
}
