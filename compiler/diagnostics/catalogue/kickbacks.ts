import type { GateNode, ManifestNode, StepNode } from '../../../schemas/manifest/manifest.js';
import { canDecline, conditionOption, endingsOf, isScope } from '../../../schemas/manifest/nodes.js';
import type { Scenario } from '../../../schemas/solver/scenario.js';
import type { Absence } from '../../analysis/items.js';
import { canBeTarget } from '../../analysis/kinds.js';
import type { Rework } from '../../analysis/rework.js';
import type { Remedy, Shortfall } from '../../analysis/starvation.js';
import type { Wording } from '../problem.js';
import { arrows, quote, quoteList } from '../words.js';
import { emptyListFix, valuesLine } from './conditions.js';

/** `steady` is the nearest step before the gate that always runs. */
export function targetSkippable(
  gate: GateNode,
  scenario: Scenario,
  absence: Absence,
  steady: string | undefined,
): Wording {
  const [reason, fix] = explainAbsence(gate, scenario, absence);
  const otherwise = steady
    ? `add ${quote(steady)}, which always runs, to its \`target\` list`
    : 'send the no to a step that always runs';
  return {
    code: 'target-skippable',
    message: `a no at ${quote(gate.label)} may have nowhere to go: ${reason}`,
    witness: valuesLine(scenario),
    help: `${fix}; or ${otherwise}`,
  };
}

function explainAbsence(gate: GateNode, { values }: Scenario, absence: Absence): [reason: string, fix: string] {
  const [node] = absence.nodes;
  const [name, scope, option] = [quote(node.label), quote(node.scope ?? ''), conditionOption(gate)];
  const follow = `give ${quote(gate.label)} ${option}: { '${node.label}': { ran: ${option === 'when'} } }`;
  if (absence.kind === 'empty') return [`${name} can have no items`, `${emptyListFix(node)}; or ${follow}`];
  if (absence.kind === 'declined')
    return [`${name} can decline every item of ${scope}`, `let no item be declined at ${name}`];
  if (isScope(node)) return [`${name} can be skipped`, follow];
  const targets = quoteList(gate.targets, 'and');
  const several = gate.targets.length > 1;
  const reason = `${targets} can ${several ? 'all ' : ''}be skipped`;
  if (node.scope !== undefined && node.scope !== gate.scope)
    return [`${reason} in every item of ${scope}`, `remove the \`when\` of ${name}`];
  const missing = values.find(({ value }) => value === undefined);
  if (missing) return [reason, `see that ${quote(missing.key)} is always there`];
  return [
    reason,
    option === 'when'
      ? `give ${quote(gate.label)} a \`when\` that holds only if ${quoteList(gate.targets, 'or')} runs`
      : `give ${quote(gate.label)} a \`waiveWhen\` that holds whenever ${targets} ${several ? 'are' : 'is'} skipped`,
  ];
}

function holder(owner: StepNode | undefined): string {
  return owner ? quote(owner.label) : 'the workflow';
}

function rivalsOf({ gate, rivals }: Shortfall): string {
  const others = rivals.filter((rival) => rival.gate !== gate);
  const labels = quoteList([...new Set(others.map((rival) => rival.gate.label))], 'and');
  if (others.length < rivals.length)
    return `${labels && `${labels}, and `}${quote(gate.label)} in other items of ${quote(gate.scope ?? '')}${labels && ','}`;
  const { scope } = rivals.find((rival) => rival.gate.scope !== undefined && (rival.items ?? 1) > 1)?.gate ?? {};
  return scope === undefined ? labels : `${labels}, over all the items of ${quote(scope)},`;
}

function resize(owner: StepNode | undefined, budget: number): string {
  return budget === Infinity
    ? `remove \`maxKickbacks\` of ${holder(owner)}`
    : `raise \`maxKickbacks\` of ${holder(owner)} to ${budget}`;
}

/** `shortfalls` are all those of one gate. */
export function budgetStarved(first: Shortfall, shortfalls: readonly (Shortfall & { remedy: Remedy })[]): Wording {
  const gate = quote(first.gate.label);
  const fixes = shortfalls.flatMap(({ owner, budget, remedy }) => {
    const unlimited = remedy.unlimited.map(({ label }) => label);
    return [
      ...(unlimited.length > 0 ? [`give ${quoteList(unlimited, 'and')} maxKickbacks: 1`] : []),
      ...(remedy.budget > budget ? [resize(owner, remedy.budget)] : []),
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
      : endingsOf(node)
        ? ['a `finally` step cannot be a target', 'move it to `steps`']
        : [
            `it is final, so its no ends ${node.scope && canDecline(node) ? 'its item' : 'the run'}`,
            'replace `final` with a `target`',
          ];
  return {
    code: 'budget-unused',
    message: `nothing can spend the budget of ${node ? quote(node.label) : 'the workflow'}: ${reason}`,
    help: `remove \`maxKickbacks\`, or ${otherwise}`,
  };
}

/** `voided` leads from the target to the step. */
export function callRepeated(rework: Rework, caller: string, voided: readonly string[], gateWaits: boolean): Wording {
  const [gate, step, tool] = [rework.gate.label, rework.step.label, rework.step.scope ?? ''].map(quote);
  const otherwise = gateWaits
    ? `send the no to a step after ${quote(caller)}`
    : `add ${gate} to the \`needs\` of ${quote(caller)}`;
  return {
    code: 'irreversible-rework',
    message: `a no at ${gate} could run ${quote(caller)} again, and its tool ${tool} asks nobody before ${step}, which is irreversible`,
    witness: [`the no voids: ${arrows(voided)}`, ...valuesLine(rework.scenario)],
    help: `put an approval() before ${step} in ${tool}: it may have \`waiveWhen\`, which is ignored once an earlier round has run ${step}; or ${otherwise}`,
  };
}

/** `outer` is the step, or its scope if the gate is outside that. */
export function irreversibleRework(
  rework: Rework,
  voided: readonly string[],
  gateWaits: boolean,
  outer: string,
): Wording {
  const [gate, step] = [rework.gate.label, rework.step.label].map(quote);
  // A gate outside a scope can be waited for only by the scope, and comes after all of it if it waits for any.
  const waiter = quote(outer);
  const follows = gateWaits && waiter !== step;
  const move = follows ? `move ${step} out of ${waiter}, to come after ${gate}` : `move ${step} after ${gate}`;
  return {
    code: 'irreversible-rework',
    message: `a no at ${gate} could run ${step} again, and it is irreversible`,
    witness: [
      `order: ${step} ${gateWaits ? 'has run' : 'can start'} before ${gate} decides`,
      `the no voids: ${arrows(voided)}`,
      ...valuesLine(rework.scenario),
    ],
    help: gateWaits
      ? `${move}; or send the no to a step after ${step}, or end the run with final: true`
      : `add ${gate} to the \`needs\` of ${waiter}`,
  };
}
