import { budgetsOnRoute, type DeclaredBudget } from '../../../schemas/manifest/budgets.js';
import { isGate } from '../../../schemas/manifest/nodes.js';
import type { Run } from '../../../schemas/run/views.js';
import { nodeOf, type RunState } from '../state.js';

type Budget = Run['budgets'][number];

/** The budgets that a no on this route spends from. */
export function routeBudgets(state: RunState, gate: string, target: string): Budget[] {
  const { graph, manifest } = state.plan;
  return budgetsOnRoute(graph.get(gate), graph.get(target), manifest.budgets.workflow).map((budget) =>
    withLeft(state, budget),
  );
}

/** A route with no budget at all has nothing to spend. */
export function kickbacksLeft(state: RunState, gate: string, target: string): number {
  const budgets = routeBudgets(state, gate, target);
  return budgets.length === 0 ? 0 : Math.min(...budgets.map(({ left }) => left));
}

export function allBudgets(state: RunState): Budget[] {
  const { nodes, budgets } = state.plan.manifest;
  const ofWorkflow: DeclaredBudget[] = budgets.workflow === null ? [] : [{ on: 'workflow', max: budgets.workflow }];
  const ofNodes = nodes.flatMap((node): DeclaredBudget[] => {
    const { label, maxKickbacks: max } = node;
    return max === undefined ? [] : [{ on: isGate(node) ? 'gate' : 'step', label, max }];
  });
  return [...ofWorkflow, ...ofNodes].map((budget) => withLeft(state, budget));
}

function withLeft(state: RunState, budget: DeclaredBudget): Budget {
  return Object.assign(budget, { left: Math.max(0, budget.max - spent(state, budget)) });
}

function spent(state: RunState, budget: DeclaredBudget): number {
  switch (budget.on) {
    case 'workflow':
      return state.kickbacks;
    case 'gate':
      return nodeOf(state, budget.label).kickbacksSent;
    case 'step':
      return nodeOf(state, budget.label).kickbacksReceived;
  }
}
