import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { child, type Json } from '../../../schemas/values/json.js';
import { type NodeState, nodeOf, type RunState } from '../state.js';

export interface StoredValue {
  /** A label, or `input`. */
  readonly label: string;
  /** Which of the author's schemas it belongs to. */
  readonly part: 'input' | 'output' | 'form' | 'value';
  /** For a value, which reply of the round it is. */
  readonly reply?: number;
  readonly value?: Json;
  /** False for the output of a voided step, which is only offered as `previous`. */
  readonly counts: boolean;
}

/** Every value of a run that a handler may yet be given. */
export function storedValues(state: RunState): StoredValue[] {
  const ofNodes = state.plan.graph.sorted.flatMap((declared) => valuesOf(nodeOf(state, declared.label), declared));
  return [{ label: 'input', part: 'input', value: state.input, counts: true }, ...ofNodes];
}

function valuesOf({ label, status, previous, lastYes, current }: NodeState, declared: ManifestNode): StoredValue[] {
  const counts = status === 'passed';
  switch (declared.kind) {
    case 'check':
      return [];
    case 'approval': {
      const mayCount = counts || (lastYes && declared.keepIfUnchanged);
      return mayCount ? [{ label, part: 'form', value: child(previous, 'form'), counts: true }] : [];
    }
    case 'step': {
      const output: StoredValue = { label, part: 'output', value: previous, counts };
      if (counts) return [output];
      const replies = current.replies.map(
        ({ value }, reply): StoredValue => ({ label, part: 'value', reply, value, counts: true }),
      );
      return previous === undefined ? replies : [output, ...replies];
    }
  }
}

/**
 * A node's output as a handler that started at `seq` may read it. One that outlives its round must not act on newer
 * work, which nobody may have approved.
 */
export function outputAt(state: RunState, label: string, seq: number): Json | undefined {
  return nodeOf(state, label).results.findLast((result) => result.seq <= seq)?.output;
}
