import type { ApprovalNode } from '../../../schemas/manifest/manifest.js';
import { boundOf, escalatedTo, isComputed, quorumOf } from '../../../schemas/manifest/people.js';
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
  return {
    code: 'gate-unanswerable',
    message: `nobody can pass ${label}: ${reason}`,
    witness: [...[...others, gate].map(needsLine), ...valuesLine(scenario)],
    help: `${widen(gate)}, or ${otherwise}`,
  };
}

function widen({ label, approvers, quorum }: ApprovalNode): string {
  if (approvers === 'starter') return `give ${quote(label)} a list of \`approvers\``;
  if (quorum === 'all' && !isComputed(approvers))
    return `${quote(label)} needs everyone that it lists: list other people, give \`quorum\` a lower number`;
  return `add another person or a '@group' to the \`${isComputed(approvers) ? 'within' : 'approvers'}\` of ${quote(label)}`;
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

/** `approvers` are those of a node, which alone may be read from a path. */
export type NameOption = 'approvers' | 'starters' | 'senders' | 'other';

export function approverSuspicious(owner: string, option: NameOption, name: string, lookalike: Lookalike): Wording {
  const [fault, help] = LOOKALIKES[lookalike];
  const verb = {
    approvers: 'waits for',
    other: 'waits for',
    starters: 'may be started by',
    senders: 'takes messages from',
  }[option];
  return {
    code: 'approvers-suspicious',
    message: `${owner} ${verb} someone named exactly ${quote(name)}, which ${fault}`,
    help: helpFor(option, name, lookalike) ?? help,
  };
}

function helpFor(option: NameOption, name: string, lookalike: Lookalike): string | undefined {
  if (option === 'starters' || option === 'senders')
    return lookalike === 'keyword'
      ? `write ${option}: 'anyone', without a list, or list names and '@group's`
      : undefined;
  if (option !== 'approvers' || (lookalike !== 'path' && lookalike !== 'template')) return undefined;
  const from = lookalike === 'path' ? name.replace(/^@?(outputs\.)?/, '') : 'input.reviewers';
  return `write approvers: { from: '${from}', within: ['@staff'] }, where \`within\` lists who may be named there`;
}
