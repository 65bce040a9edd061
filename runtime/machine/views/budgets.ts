import type { Run } from '../../../schemas/run/views.js';
import { nodeOf, type RunState } from '../state.js';

type Budget = Run['budgets'][number];

function workflowBudget(state: RunState): Budget[] {
  const max = state.plan.manifest.budgets.workflow;
  return max === null ? [] : [{ on: 'workflow', max, left: Math.max(0, max - state.kickbacks) }];
}

function nodeBudget(state: RunState, label: string): Budget[] {
  const { kind, maxKickbacks: max } = state.plan.graph.get(label);
  if (max === undefined) return [];
  const { kickbacksReceived, kickbacksSent } = nodeOf(state, label);
  const used = kind === 'step' ? kickbacksReceived : kickbacksSent;
  return [{ on: kind === 'step' ? 'step' : 'gate', label, max, left: Math.max(0, max - used) }];
}

/** The budgets that a no on this route spends from. */
export function routeBudgets(state: RunState, gate: string, target: string): Budget[] {
  return [...nodeBudget(state, gate), ...nodeBudget(state, target), ...workflowBudget(state)];
}

/** A route with no budget at all has nothing to spend. */
export function kickbacksLeft(state: RunState, gate: string, target: string): number {
  const budgets = routeBudgets(state, gate, target);
  return budgets.length === 0 ? 0 : Math.min(...budgets.map(({ left }) => left));
}

export function allBudgets(state: RunState): Budget[] {
  return [...workflowBudget(state), ...state.plan.manifest.nodes.flatMap(({ label }) => nodeBudget(state, label))];
}
