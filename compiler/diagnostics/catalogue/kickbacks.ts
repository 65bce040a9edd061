import type { GateNode, ManifestNode, StepNode } from '../../../schemas/manifest/manifest.js';
import { conditionOption } from '../../../schemas/manifest/nodes.js';
import type { Scenario } from '../../../schemas/solver/scenario.js';
import { canBeTarget } from '../../analysis/kinds.js';
import type { Rework } from '../../analysis/rework.js';
import type { Remedy, Shortfall } from '../../analysis/starvation.js';
import type { Wording } from '../problem.js';
import { arrows, quote, quoteList } from '../words.js';
import { valuesLine } from './conditions.js';

/** `steady` is the nearest step before the gate that always runs. */
export function targetSkippable(gate: GateNode, scenario: Scenario, steady: string | undefined): Wording {
  const targets = quoteList(gate.targets, 'and');
  const several = gate.targets.length > 1;
  const missing = scenario.values.find(({ value }) => value === undefined);
  const align =
    conditionOption(gate) === 'when'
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
export function budgetStarved(first: Shortfall, shortfalls: readonly (Shortfall & { remedy: Remedy })[]): Wording {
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

export function budgetUnused(node: ManifestNode | undefined): Wording {
  const [reason, otherwise] = !node
    ? ['no gate has a `target`', 'give a gate a `target`']
    : canBeTarget(node)
      ? ['no gate sends work back to it', `make ${quote(node.label)} the \`target\` of a gate`]
      : ['it is final, so its no ends the run', 'replace `final` with a `target`'];
  return {
    code: 'budget-unused',
    message: `nothing can spend the budget of ${node ? quote(node.label) : 'the workflow'}: ${reason}`,
    help: `remove \`maxKickbacks\`, or ${otherwise}`,
  };
}

/** `voided` leads from the target to the step. */
export function irreversibleRework(rework: Rework, voided: readonly string[], gateWaits: boolean): Wording {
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
