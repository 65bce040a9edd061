import type { ApprovalNode } from '../../../schemas/manifest/manifest.js';
import { boundOf, escalatedTo, quorumOf } from '../../../schemas/manifest/people.js';
import type { Deadlock } from '../../analysis/staffing.js';
import type { Wording } from '../problem.js';
import { quote, quoteList } from '../words.js';
import { valuesLine } from './conditions.js';

function yeses(gate: ApprovalNode): string {
  const quorum = quorumOf(gate);
  return quorum === 1 ? '1 yes' : `${quorum} yeses`;
}

function needsLine(gate: ApprovalNode): string {
  const approvers = boundOf(gate.approvers) ?? [];
  const names = quoteList([...(approvers === 'starter' ? [] : approvers), ...escalatedTo(gate)], 'or');
  const starter = gate.excludeStarter ? 'the starter (barred)' : 'the starter';
  const people = approvers === 'starter' ? [starter, names].filter(Boolean).join(' or ') : names;
  return `${quote(gate.label)} needs: ${yeses(gate)} from ${people}`;
}

export function gateUnanswerable(deadlock: Deadlock): Wording {
  const { gate, others, scenario } = deadlock;
  const [reason, otherwise] = explainShortage(deadlock);
  const label = quote(gate.label);
  const widen =
    gate.approvers === 'starter'
      ? `give ${label} a list of \`approvers\``
      : `add another person or a '@group' to the \`approvers\` of ${label}`;
  return {
    code: 'gate-unanswerable',
    message: `nobody can pass ${label}: ${reason}`,
    witness: [...[...others, gate].map(needsLine), ...valuesLine(scenario)],
    help: `${widen}, or ${otherwise}`,
  };
}

function explainShortage({ gate, people, others }: Deadlock): [reason: string, fix: string] {
  if (people === 0) return ['only the starter is asked, and `excludeStarter` bars them', 'remove `excludeStarter`'];
  if (others.length === 0) {
    const who = people === 1 ? '1 person' : `${people} different people`;
    return [`it needs ${yeses(gate)}, and only ${who} may answer`, `lower \`quorum\` to ${people}`];
  }
  const labels = others.map(({ label }) => label);
  const passed = `${quoteList(labels, 'and')} ${others.length > 1 ? 'have' : 'has'} passed`;
  return [`too few of its approvers are left once ${passed}`, 'drop a label from `distinctFrom`'];
}

const OPEN_QUESTIONS = {
  approval: (name: string) => `approval ${name}`,
  step: (name: string) => `the \`suspend\` of ${name}`,
  check: (name: string) => `the request to pay for a no at ${name}`,
  rule: (name: string) => `a hold of rule ${name}`,
};

/** `name` is the label or the id of what asks, and `named` the label of a node that names its approvers. */
export function approversMissing(asker: keyof typeof OPEN_QUESTIONS, name: string, named: string): Wording {
  return {
    code: 'approvers-missing',
    message: `anyone could read and answer ${OPEN_QUESTIONS[asker](quote(name))}, although ${quote(named)} names its approvers`,
    help: `add \`approvers\` to ${asker === 'step' ? 'its `suspend`' : `the ${asker}`}: a list of names and '@group's, 'starter' or 'anyone'`,
  };
}

const LOOKALIKES = {
  path: ['is not read as a path', 'list the people themselves, or a group that holds them'],
  template: ['is not filled in', 'list the people themselves, or a group that holds them'],
  list: ['is not split into several', "give each an entry of its own, as in ['ana', 'ben']"],
  keyword: ['has no special meaning in a list', "write approvers: 'starter' or approvers: 'anyone', without a list"],
} as const;

export type Lookalike = keyof typeof LOOKALIKES;

export function approverSuspicious(owner: string, name: string, lookalike: Lookalike): Wording {
  const [fault, help] = LOOKALIKES[lookalike];
  return {
    code: 'approvers-suspicious',
    message: `${owner} waits for someone named exactly ${quote(name)}, which ${fault}`,
    help,
  };
}
