import type { Finding } from '../../../schemas/run/views.js';
import type { StartExecution } from '../commands.js';
import type { NodeState, RunState } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';
import { factsOf } from './calls.js';
import { findingFor } from './request.js';
import { failuresOf } from './run.js';

/** What the handler that has just been started is given. */
export function executionOf(state: RunState, node: NodeState): StartExecution {
  const { label, item, round, current, received, previous, passedStartSeq, undoes, within } = node;
  const outcome = node.role === 'finally' ? state.ending?.outcome : undefined;
  return {
    type: 'execute',
    execution: state.seq,
    plan: state.plan,
    node,
    label,
    item,
    itemValue: undoes ? undoes.itemValue : within?.value,
    round,
    attempt: current.attempt,
    input: state.input,
    outputsAt: undoes?.startSeq ?? state.seq,
    // A late note may come while the step is running, so its gate may decide again before the step has acted on it.
    findings: received
      .filter(({ open, isLate, seq }) => open || (isLate && seq > passedStartSeq))
      .map((refusal) => findingFor(node, refusal)),
    previous,
    replies: current.replies.map((reply) => ({ ...reply })),
    isReplied: current.isReplied === true,
    onces: current.onces,
    calls: current.calls,
    facts: factsOf(node),
    sharesSlot: sharesSlot(node),
    isSuspect: state.suspects.has(node) && !sharesSlot(node),
    undo: undoes && { reason: undoes.reason, output: undoes.output },
    outcome:
      outcome &&
      withoutUndefined({
        status: outcome.status,
        label: (outcome.declined ?? outcome.failure)?.label,
        by: outcome.declined?.by ?? outcome.by,
        note: outcome.declined?.note ?? outcome.note,
        failures: failuresOf(state),
      }),
  };
}

/** Every refusal that a step had been sent when it started. It grows with the rounds, so it is made only on demand. */
export function historyOf({ node, execution }: StartExecution): Finding[] {
  return node.received.filter(({ seq }) => seq < execution).map((refusal) => findingFor(node, refusal));
}

/** A handler that waits for its calls keeps its slot, so they could wait for ever for another. */
export function sharesSlot({ within }: NodeState): boolean {
  return within?.scope.tool?.caller.status === 'running';
}
