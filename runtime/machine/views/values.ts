import { child, type Json } from '../../../schemas/values/json.js';
import { nodeOf, type RunState } from '../state.js';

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
 * A node's output as a handler that started at `seq` may read it. One that outlives its round must not act on newer
 * work, which nobody may have approved.
 */
export function outputAt(state: RunState, label: string, seq: number): Json | undefined {
  return nodeOf(state, label).results.findLast((result) => result.seq <= seq)?.output;
}
