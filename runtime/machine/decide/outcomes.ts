import { retriesOf } from '../../../schemas/manifest/nodes.js';
import type { CommandOf, Failed, Outcome } from '../commands.js';
import { type Execution, type NodeState, nodeOf, type RunState, targetsOf } from '../state.js';
import { askForReply } from './asking.js';
import { keepLateNote } from './late-notes.js';
import { refuse, supersede } from './refusal.js';
import type { Turn } from './turn.js';

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;
/** After two it is a suspect and starts apart from other suspects, so it is not blamed for another handler's crashes. */
const MOST_CRASHES = 4;

/** Whether a handler should go on. A voided check does: its note may still help. */
export function isWanted(state: RunState, seq: number): boolean {
  const execution = state.executions.get(seq);
  return execution ? !state.draining.has(execution) || execution.isCheck : state.lost.has(seq);
}

export function recover(turn: Turn, { alive }: CommandOf<'recover'>): void {
  for (const execution of turn.state.executions.keys()) {
    if (!alive?.has(execution))
      settle(turn, { type: 'settle', execution, outcome: { kind: 'interrupted', crashed: true } });
  }
}

/** Takes a handler's outcome. One from an execution that the log no longer knows is ignored: that is the fence. */
export function settle(turn: Turn, { execution: seq, outcome }: CommandOf<'settle'>): void {
  const { state } = turn;
  const lost = state.lost.get(seq);
  const execution = state.executions.get(seq);
  if (lost) settleLost(turn, lost, outcome);
  else if (execution && !state.draining.has(execution)) record(turn, nodeOf(state, execution.label), outcome);
  else if (execution) {
    turn.emit({ type: 'result-dropped', label: execution.label, execution: seq });
    if (outcome.kind === 'refused') keepLateNote(turn, execution, { by: null, ...outcome });
  }
}

/** An irreversible step that was given up on has ended after all. */
function settleLost(turn: Turn, { seq, label }: Execution, outcome: Outcome): void {
  if (outcome.kind !== 'passed' && (outcome.kind !== 'failed' || outcome.code === 'timed-out')) return;
  const node = nodeOf(turn.state, label);
  const tookEffect = outcome.kind === 'passed' || outcome.code === 'output-invalid';
  const output = outcome.kind === 'passed' ? outcome.output : outcome.returned?.value;
  const isUndecided = node.status === 'pending' || node.status === 'waiting';
  const hasStartedAgain = node.current.execution !== seq;
  if (tookEffect && isUndecided) supersede(turn, [label], `an earlier attempt of "${label}" has succeeded`);

  if (tookEffect && hasStartedAgain) {
    turn.emit({ type: 'late-success', label, execution: seq, output });
    if (isUndecided)
      fail(turn, node, { code: 'interrupted', message: `an earlier attempt of "${label}" has succeeded` });
  } else if (!hasStartedAgain && (node.status === 'failed' || (tookEffect && isUndecided))) record(turn, node, outcome);
  else {
    const message = outcome.kind === 'passed' ? 'it ended well, as a person had said' : outcome.message;
    turn.emit({ type: 'result-dropped', label, execution: seq, output, message });
  }
}

function record(turn: Turn, node: NodeState, outcome: Outcome): void {
  const { label, round } = node;
  switch (outcome.kind) {
    case 'passed':
      turn.emit({ type: 'node-passed', label, round, output: outcome.output, note: outcome.note });
      break;
    case 'refused': {
      const problem = wrongTarget(turn.state, label, outcome.target);
      const message = `"${label}" returned an invalid verdict: target: ${problem}`;
      if (problem) fail(turn, node, { code: 'output-invalid', message });
      else refuse(turn, label, { by: null, note: outcome.note, target: outcome.target });
      break;
    }
    case 'suspended':
      suspend(turn, node, outcome);
      break;
    case 'failed':
      fail(turn, node, outcome);
      break;
    case 'interrupted':
      interrupt(turn, node, outcome);
      break;
    default:
      outcome satisfies never;
  }
}

function suspend(turn: Turn, node: NodeState, { detail }: Extract<Outcome, { kind: 'suspended' }>): void {
  const { label, round } = node;
  const declared = turn.state.plan.graph.get(label);
  const terms = declared.kind === 'step' ? declared.suspend : undefined;
  if (!terms) {
    fail(turn, node, { code: 'output-invalid', message: `"${label}" suspended, but does not declare "suspend"` });
    return;
  }
  turn.emit({ type: 'node-suspended', label, round });
  askForReply(turn, node, terms, detail);
}

function interrupt(turn: Turn, node: NodeState, { crashed }: Extract<Outcome, { kind: 'interrupted' }>): void {
  const { label, round, irreversible, current } = node;
  if (irreversible) {
    fail(turn, node, { code: 'interrupted', message: `"${label}" was interrupted, and may have taken effect` });
  } else if (crashed && current.crashes + 1 >= MOST_CRASHES) {
    const message = `the process died ${MOST_CRASHES} times while "${label}" was running, so it is not started again`;
    fail(turn, node, { code: 'interrupted', message, retry: false });
  } else turn.emit({ type: 'node-interrupted', label, round, crashed });
}

function fail(turn: Turn, node: NodeState, failure: Failed): void {
  const { label, round, current, irreversible } = node;
  const { code, message, causes, stack, noEffect, retry } = failure;
  const retries = irreversible || retry === false ? 0 : retriesOf(turn.state.plan.graph.get(label));
  const backoff = retry || Math.min(FIRST_BACKOFF_MS * 2 ** current.failedAttempts, LONGEST_BACKOFF_MS);
  const retryAt = current.failedAttempts < retries ? turn.after(backoff) : undefined;
  const returned = irreversible ? failure.returned : undefined;
  turn.emit({ type: 'node-failed', label, round, code, message, causes, stack, retryAt, noEffect, returned });
}

/** Says why a no at this gate cannot go to the chosen target. */
export function wrongTarget(state: RunState, gate: string, chosen: string | undefined): string | undefined {
  const targets = targetsOf(state, gate);
  if (chosen === undefined || targets.includes(chosen)) return undefined;
  if (targets.length === 0) return `a no at "${gate}" ends the run, so it takes no target`;
  return `a no at "${gate}" can go to ${targets.map((target) => `"${target}"`).join(' or ')}, not to ${JSON.stringify(chosen.slice(0, 80))}`;
}
