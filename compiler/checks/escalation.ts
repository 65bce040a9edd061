import { escalatedTo, quorumOf } from '../../schemas/manifest/people.js';
import { isApproval } from '../analysis/kinds.js';
import { candidatesOf } from '../analysis/staffing.js';
import { optionsConflict } from '../diagnostics/catalogue/options.js';
import type { Problem } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { atNode, type Lowered } from '../lower/lowered.js';

/** An escalation that the deadline always beats. Where the quorum rests on it, `gate-unanswerable` says so instead. */
export function escalation(workflow: Lowered): Problem[] {
  return workflow.nodes.filter(isApproval).flatMap((node) => {
    const { label, escalate } = node;
    const quorum = quorumOf(node);
    if (!escalate || escalatedTo(node).length > 0 || (candidatesOf(node)?.size ?? quorum) < quorum) return [];
    return {
      ...optionsConflict(`approval ${quote(label)}`, 'escalate-late'),
      labels: [label],
      at: atNode(workflow, label, 'escalate', 'after'),
      related: { at: atNode(workflow, label, 'timeout'), message: 'the deadline' },
    };
  });
}
