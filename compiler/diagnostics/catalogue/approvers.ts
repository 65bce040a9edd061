import type { ApprovalNode } from '../../../schemas/manifest/manifest.js';
import { countEligible, eventualApprovers } from '../../../schemas/manifest/people.js';
import type { Deadlock } from '../../analysis/staffing.js';
import type { Message } from '../finding.js';
import { quote, quoteList } from '../words.js';
import { valuesLine } from './conditions.js';

export const approverCodes = {
  'gate-unanswerable': {
    severity: 'error',
    summary:
      'The named approvers of an approval are too few for its `quorum`, or for the different people that `distinctFrom` calls for, whoever answers. Two spellings of a name are one person, a group always suffices, and an escalation counts if it comes before the deadline.',
  },
} as const;

function yeses({ quorum = 1 }: ApprovalNode): string {
  return quorum === 1 ? '1 yes' : `${quorum} yeses`;
}

function needsLine(gate: ApprovalNode): string {
  return `${quote(gate.label)} needs: ${yeses(gate)} from ${quoteList(eventualApprovers(gate) ?? [], 'or')}`;
}

export function gateUnanswerable({ gate, others, scenario }: Deadlock): Message {
  const people = countEligible(eventualApprovers(gate));
  const labels = others.map(({ label }) => label);
  const reason =
    others.length === 0
      ? `it needs ${yeses(gate)}, and only ${people} ${people === 1 ? 'person' : 'different people'} may answer`
      : `too few of its approvers are left once ${quoteList(labels, 'and')} ${others.length > 1 ? 'have' : 'has'} passed`;
  const otherwise = others.length === 0 ? `lower \`quorum\` to ${people}` : 'drop a label from `distinctFrom`';
  return {
    code: 'gate-unanswerable',
    message: `nobody can pass ${quote(gate.label)}: ${reason}`,
    witness: [...[...others, gate].map(needsLine), ...valuesLine(scenario)],
    help: `add another person or a '@group' to the \`approvers\` of ${quote(gate.label)}, or ${otherwise}`,
  };
}
