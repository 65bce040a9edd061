import { child, type Json } from '../../schemas/json.js';
import { nodeOf, type RunState } from './state.js';

export interface StoredValue {
  /** A label, or `input`. */
  readonly label: string;
  /** Which of the author's schemas it belongs to. */
  readonly part: 'input' | 'output' | 'form' | 'value';
  readonly value?: Json;
  /** False for the output of a voided step, which is only offered as `previous`. */
  readonly counts: boolean;
}

/** Every value of a run that a handler may yet be given. */
export function storedValues(state: RunState): StoredValue[] {
  const values: StoredValue[] = [{ label: 'input', part: 'input', value: state.started.input, counts: true }];
  for (const declared of state.plan.graph.sorted) {
    const { label, status, previous, lastYes, current } = nodeOf(state, declared.label);
    const counts = status === 'passed';
    if (declared.kind === 'approval' && (counts || (lastYes && declared.keepIfUnchanged))) {
      values.push({ label, part: 'form', value: child(previous, 'form'), counts: true });
    } else if (declared.kind === 'step') {
      if (counts || previous !== undefined) values.push({ label, part: 'output', value: previous, counts });
      if (!counts && current.reply) values.push({ label, part: 'value', value: current.reply.value, counts: true });
    }
  }
  return values;
}

/**
 * The outputs that a handler may read. A host that asks later than at its start says how the run stood then: a
 * handler that outlives its round must not act on newer work, which nobody may have approved.
 */
export function upstreamOutputs(
  state: RunState,
  label: string,
  asOf: Pick<RunState, 'seq' | 'plan'> = state,
): [label: string, value: Json | undefined][] {
  return asOf.plan.graph
    .ancestors(label)
    .map((node) => [node.label, nodeOf(state, node.label).results.findLast(({ seq }) => seq <= asOf.seq)?.output]);
}
