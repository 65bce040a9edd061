import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { child, type Json } from '../../../schemas/values/json.js';
import { allFrom, findFrom, idOf } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';

export interface StoredValue {
  /** A label, or `input`. */
  readonly label: string;
  readonly item?: string;
  /** Which of the author's schemas it belongs to. */
  readonly part: 'input' | 'output' | 'form' | 'value' | 'message' | 'call';
  /** For a value, which reply of the round it is. */
  readonly reply?: number;
  /** For a message that no wait has used yet, the seq of its arrival. */
  readonly sent?: number;
  readonly value?: Json;
  /** False for the output of a voided step, which is only offered as `previous`. */
  readonly counts: boolean;
}

/** That of its node, but for a message that no wait has used. */
export function valueId(value: StoredValue): string {
  return value.sent === undefined ? idOf(value) : `${value.label}#${value.sent}`;
}

/** Every value of a run that a handler may yet be given. */
export function storedValues(state: RunState): StoredValue[] {
  const ofNodes = state.plan.graph.sorted.flatMap((declared) =>
    allFrom(state, undefined, declared.label).flatMap((node) =>
      valuesOf(node, declared).map((value) => (node.item === undefined ? value : { ...value, item: node.item })),
    ),
  );
  const unused = [...state.mailboxes.values()].flatMap((mailbox) =>
    [...mailbox.unused].map(
      ([sent, { label, value }]): StoredValue => ({ label, part: 'message', sent, value, counts: true }),
    ),
  );
  const calls = [...state.scopes].flatMap(([label, { tool, listed }]) =>
    tool ? listed.map(({ key, value }): StoredValue => ({ label, item: key, part: 'call', value, counts: true })) : [],
  );
  return [{ label: 'input', part: 'input', value: state.input, counts: true }, ...ofNodes, ...calls, ...unused];
}

function valuesOf(
  { label, status, previous, lastYes, current, within }: NodeState,
  declared: ManifestNode,
): StoredValue[] {
  const counts = status === 'passed' && !within?.declined;
  switch (declared.kind) {
    case 'check':
    case 'each':
    case 'tool':
      return [];
    case 'wait':
      return counts && declared.message ? [{ label, part: 'message', value: previous, counts }] : [];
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
export function outputAt(state: RunState, from: NodeState, label: string, seq: number): Json | undefined {
  return findFrom(state, from, label)?.results.findLast((result) => result.seq <= seq)?.output;
}
