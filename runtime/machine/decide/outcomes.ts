import type { CommandOf, Outcome } from '../commands.js';
import type { Execution, NodeState, RunState } from '../state.js';
import { askForReply } from './asking.js';
import { failWithOpenCalls, hasOpenCalls, letGo } from './calls.js';
import { closeRequestsOf } from './ending.js';
import { fail } from './failures.js';
import { keepLateNote } from './late-notes.js';
import { refuse, wrongRoute } from './refusal.js';
import { placeOf, type Turn } from './turn.js';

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
  else if (execution && !state.draining.has(execution)) record(turn, execution.node, outcome);
  else if (execution) {
    const { label, item } = execution.node;
    turn.emit({ type: 'result-dropped', label, item, execution: seq });
    if (outcome.kind === 'refused') keepLateNote(turn, execution, { by: null, ...outcome });
  }
}

/** An irreversible step that was given up on has ended after all. */
function settleLost(turn: Turn, { seq, node }: Execution, outcome: Outcome): void {
  if (outcome.kind !== 'passed' && (outcome.kind !== 'failed' || outcome.code === 'timed-out')) return;
  const { label, item } = node;
  const tookEffect = outcome.kind === 'passed' || outcome.code === 'output-invalid';
  const output = outcome.kind === 'passed' ? outcome.output : outcome.returned?.value;
  const isUndecided = node.status === 'pending' || node.status === 'waiting';
  const hasStartedAgain = node.current.execution !== seq;
  if (tookEffect && isUndecided)
    closeRequestsOf(turn, [node], 'superseded', `an earlier attempt of "${label}" has succeeded`);

  if (tookEffect && hasStartedAgain) {
    turn.emit({ type: 'late-success', label, item, execution: seq, output });
    if (isUndecided)
      fail(turn, node, { code: 'interrupted', message: `an earlier attempt of "${label}" has succeeded` });
  } else if (!hasStartedAgain && (node.status === 'failed' || (tookEffect && isUndecided))) record(turn, node, outcome);
  else {
    const message = outcome.kind === 'passed' ? 'it ended well, as a person had said' : outcome.message;
    turn.emit({ type: 'result-dropped', label, item, execution: seq, output, message });
  }
}

function record(turn: Turn, node: NodeState, outcome: Outcome): void {
  const { label, item, round } = node;
  switch (outcome.kind) {
    case 'passed':
      if (node.undoes) turn.emit({ type: 'undo-passed', label, item, round });
      else if (outcome.hasOpenCalls || hasOpenCalls(node)) failWithOpenCalls(turn, node);
      else turn.emit({ type: 'node-passed', label, item, round, output: outcome.output, note: outcome.note });
      break;
    case 'refused': {
      const problem = wrongRoute(turn.state, node, outcome);
      const message = `"${label}" returned an invalid verdict: ${problem?.path}: ${problem?.message}`;
      if (problem) fail(turn, node, { code: 'output-invalid', message });
      else refuse(turn, node, { by: null, note: outcome.note, target: outcome.target, items: outcome.items });
      break;
    }
    case 'suspended':
      suspend(turn, node, outcome);
      break;
    case 'let-go':
      letGo(turn, node, outcome.seen);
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

function suspend(turn: Turn, node: NodeState, outcome: Extract<Outcome, { kind: 'suspended' }>): void {
  const { label } = node;
  const declared = turn.state.plan.graph.get(label);
  const terms = declared.kind === 'step' && !node.undoes ? declared.suspend : undefined;
  if (!terms) {
    fail(turn, node, { code: 'output-invalid', message: `"${label}" suspended, but does not declare "suspend"` });
    return;
  }
  turn.emit({ type: 'node-suspended', ...placeOf(node) });
  askForReply(turn, node, terms, outcome);
}

function interrupt(turn: Turn, node: NodeState, { crashed }: Extract<Outcome, { kind: 'interrupted' }>): void {
  const { label, irreversible, current } = node;
  if (irreversible) {
    fail(turn, node, { code: 'interrupted', message: `"${label}" was interrupted, and may have taken effect` });
  } else if (crashed && current.crashes + 1 >= MOST_CRASHES) {
    const message = `the process died ${MOST_CRASHES} times while "${label}" was running, so it is not started again`;
    fail(turn, node, { code: 'interrupted', message, retry: false });
  } else turn.emit({ type: node.undoes ? 'undo-interrupted' : 'node-interrupted', ...placeOf(node), crashed });
}
