import type { GateNode, StepNode } from '../../../schemas/manifest/manifest.js';
import type { Rework } from '../../analysis/rework.js';
import type { Scenario } from '../../analysis/scenario.js';
import type { Remedy, Shortfall } from '../../analysis/starvation.js';
import type { Message } from '../finding.js';
import { arrows, quote, quoteList } from '../words.js';
import { valuesLine } from './conditions.js';

export const kickbackCodes = {
  'target-skippable': {
    severity: 'error',
    summary:
      'A gate can be reached in a run that skipped all its targets, so its no would have no step to go to. A value counts as possibly missing wherever its schema is optional or its step can be skipped.',
  },
  'budget-starved': {
    severity: 'error',
    summary:
      "Other gates can use up a budget that this gate shares, its target's or the workflow's, before its first no. Stating `onExhausted` on the gate accepts the risk.",
  },
  'budget-unused': {
    severity: 'warning',
    summary: 'No route spends from a budget. It limits nothing, and may have been meant for another node.',
  },
  'irreversible-rework': {
    severity: 'error',
    summary:
      'A no can void an irreversible step that has started, which would then have to run twice. An irreversible step must wait for every gate that can send work back to it, or to a step before it.',
  },
} as const;

/** `steady` is the nearest step before the gate that always runs. */
export function targetSkippable(gate: GateNode, scenario: Scenario, steady: string | undefined): Message {
  const targets = quoteList(gate.targets, 'and');
  const several = gate.targets.length > 1;
  const missing = scenario.values.find(({ value }) => value === undefined);
  const align =
    gate.kind === 'check'
      ? `give ${quote(gate.label)} a \`when\` that holds only if ${quoteList(gate.targets, 'or')} runs`
      : `give ${quote(gate.label)} a \`waiveWhen\` that holds whenever ${targets} ${several ? 'are' : 'is'} skipped`;
  return {
    code: 'target-skippable',
    message: `a no at ${quote(gate.label)} may have nowhere to go: ${targets} can ${several ? 'all ' : ''}be skipped`,
    witness: valuesLine(scenario),
    help: [
      missing ? `see that ${quote(missing.key)} is always there` : align,
      steady
        ? `or add ${quote(steady)}, which always runs, to its \`target\` list`
        : 'or send the no to a step that always runs',
    ].join('; '),
  };
}

function holder(owner: StepNode | undefined): string {
  return owner ? quote(owner.label) : 'the workflow';
}

function rivalsOf({ rivals }: Shortfall): string {
  return quoteList([...new Set(rivals.map(({ gate }) => gate.label))], 'and');
}

/** `shortfalls` are all those of one gate. */
export function budgetStarved(first: Shortfall, shortfalls: readonly (Shortfall & { remedy: Remedy })[]): Message {
  const gate = quote(first.gate.label);
  const fixes = shortfalls.flatMap(({ owner, budget, remedy }) => {
    const unlimited = remedy.unlimited.map(({ label }) => label);
    return [
      ...(unlimited.length > 0 ? [`give ${quoteList(unlimited, 'and')} maxKickbacks: 1`] : []),
      ...(remedy.budget > budget ? [`raise \`maxKickbacks\` of ${holder(owner)} to ${remedy.budget}`] : []),
    ];
  });
  return {
    code: 'budget-starved',
    message: `the first no at ${gate} may find no budget left: ${rivalsOf(first)} can use up that of ${holder(first.owner)}`,
    witness: shortfalls.map((shortfall) => {
      const { owner, budget, demand } = shortfall;
      const spent = demand === Infinity ? 'all of it' : demand;
      return `budget: ${holder(owner)} allows ${budget}, and ${rivalsOf(shortfall)} can spend ${spent} first`;
    }),
    help: `${[...new Set(fixes)].join(', and ')}; or state \`onExhausted\` on ${gate} to accept the risk`,
  };
}

export function budgetUnused(node: StepNode | GateNode | undefined): Message {
  const [reason, otherwise] = !node
    ? ['no gate has a `target`', 'give a gate a `target`']
    : node.kind === 'step'
      ? ['no gate sends work back to it', `make ${quote(node.label)} the \`target\` of a gate`]
      : ['it is final, so its no ends the run', 'replace `final` with a `target`'];
  return {
    code: 'budget-unused',
    message: `nothing can spend the budget of ${node ? quote(node.label) : 'the workflow'}: ${reason}`,
    help: `remove \`maxKickbacks\`, or ${otherwise}`,
  };
}

/** `voided` leads from the target to the step. */
export function irreversibleRework(rework: Rework, voided: readonly string[], gateWaits: boolean): Message {
  const [gate, step] = [rework.gate.label, rework.step.label].map(quote);
  return {
    code: 'irreversible-rework',
    message: `a no at ${gate} could run ${step} again, and it is irreversible`,
    witness: [
      `order: ${step} ${gateWaits ? 'has run' : 'can start'} before ${gate} decides`,
      `the no voids: ${arrows(voided)}`,
      ...valuesLine(rework.scenario),
    ],
    help: gateWaits
      ? `move ${step} after ${gate}; or send the no to a step after ${step}, or end the run with final: true`
      : `add ${gate} to the \`needs\` of ${step}`,
  };
}
