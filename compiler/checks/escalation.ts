import { countEligible } from '../../schemas/manifest/people.js';
import { optionsConflict } from '../diagnostics/catalogue/options.js';
import type { Finding } from '../diagnostics/finding.js';
import { quote } from '../diagnostics/words.js';
import { atNode, type Lowered } from '../lower/lowered.js';

/** An escalation that the deadline always beats. Where the quorum rests on it, `gate-unanswerable` says so instead. */
export function escalation(workflow: Lowered): Finding[] {
  return workflow.nodes.flatMap((node) => {
    if (node.kind !== 'approval') return [];
    const { label, escalate, timeoutMs = Number.POSITIVE_INFINITY, approvers, quorum = 1 } = node;
    if (!escalate || escalate.afterMs < timeoutMs || countEligible(approvers) < quorum) return [];
    return {
      ...optionsConflict(`approval ${quote(label)}`, 'escalate-late'),
      labels: [label],
      at: atNode(workflow, label, 'escalate', 'after'),
      related: { at: atNode(workflow, label, 'timeout'), message: 'the deadline' },
    };
  });
}
