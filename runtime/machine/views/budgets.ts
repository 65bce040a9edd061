import { budgetsOnRoute, type DeclaredBudget } from '../../../schemas/manifest/budgets.js';
import { budgetOf, isGate } from '../../../schemas/manifest/nodes.js';
import type { Run } from '../../../schemas/run/views.js';
import { allFrom } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';

type Budget = Run['budgets'][number];

/** The budgets that a no from this gate to these steps spends from. They are one step, in each item that it picks. */
export function routeBudgets(state: RunState, gate: NodeState, steps: readonly NodeState[]): Budget[] {
  const { graph, manifest } = state.plan;
  const [first] = steps;
  if (!first) return [];
  const holder = ({ label }: NodeState) => ({ label, maxKickbacks: budgetOf(graph.get(label)) });
  const received = steps.reduce((most, { kickbacksReceived }) => Math.max(most, kickbacksReceived), 0);
  const spent = { workflow: state.kickbacks, gate: gate.kickbacksSent, step: received };
  return budgetsOnRoute(holder(gate), holder(first), manifest.budgets.workflow).map((budget) =>
    withLeft(budget, spent[budget.on]),
  );
}

/** A route with no budget at all has nothing to spend. */
export function kickbacksLeft(state: RunState, gate: NodeState, steps: readonly NodeState[]): number {
  const budgets = routeBudgets(state, gate, steps);
  return budgets.length === 0 ? 0 : Math.min(...budgets.map(({ left }) => left));
}

export function allBudgets(state: RunState): Budget[] {
  const { nodes, budgets } = state.plan.manifest;
  const ofWorkflow =
    budgets.workflow === null ? [] : [withLeft({ on: 'workflow', max: budgets.workflow }, state.kickbacks)];
  const ofNodes = nodes.flatMap((declared): Budget[] => {
    const max = budgetOf(declared);
    if (max === undefined) return [];
    const budget = { on: isGate(declared) ? 'gate' : 'step', label: declared.label, max } as const;
    const spentBy = (node: NodeState): number => (isGate(declared) ? node.kickbacksSent : node.kickbacksReceived);
    const instances = allFrom(state, undefined, declared.label);
    if (declared.scope === undefined) return instances.map((node) => withLeft(budget, spentBy(node)));
    const spenders = instances.filter(spentBy).map((node) => ({ ...withLeft(budget, spentBy(node)), item: node.item }));
    return [withLeft(budget, 0), ...spenders];
  });
  return [...ofWorkflow, ...ofNodes];
}

function withLeft(budget: DeclaredBudget, spent: number): Budget {
  return { ...budget, left: Math.max(0, budget.max - spent) };
}
