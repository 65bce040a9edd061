import type { GateNode, StepNode } from '../../schemas/manifest/manifest.js';
import { remembered } from '../../schemas/values/remembered.js';

export interface Route {
  gate: GateNode;
  target: StepNode;
  /** How many items have a budget of their own, at those of its ends that are in a scope. Default: one. */
  items?: number;
}

type End = 'gate' | 'target';

/** An upper bound on the kickbacks that can ever be paid for along these routes. */
export function spend(routes: readonly Route[], workflowBudget: number | undefined): number {
  return Math.min(workflowBudget ?? Infinity, sumOver(routes, 'gate', 'target'), sumOver(routes, 'target', 'gate'));
}

/** Each node at one end spends no more than its own budget, nor than all the budgets at the other ends. */
function sumOver(routes: readonly Route[], end: End, otherEnd: End): number {
  const limits = new Map<GateNode | StepNode, { own: number; opposite: number }>();
  for (const route of routes) {
    const limit = remembered(limits, route[end], () => ({ own: 0, opposite: 0 }));
    limit.own = Math.max(limit.own, budgetAt(route, end));
    limit.opposite += budgetAt(route, otherEnd);
  }
  let sum = 0;
  for (const { own, opposite } of limits.values()) sum += Math.min(own, opposite);
  return sum;
}

function budgetAt(route: Route, end: End): number {
  const { scope, maxKickbacks = Infinity } = route[end];
  return scope === undefined ? maxKickbacks : times(maxKickbacks, route.items ?? 1);
}

/** None of an unbounded amount is none. */
export function times(left: number, right: number): number {
  return left === 0 || right === 0 ? 0 : left * right;
}

/** The most rounds that these routes can put a node through; null if a person can always pay for one more. */
export function roundsAlong(routes: readonly Route[], workflowBudget: number | undefined): number | null {
  if (routes.some(({ gate }) => gate.onExhausted === 'ask')) return null;
  const noes = spend(routes, workflowBudget);
  // A person who pays for a new list also pays for new items, each with a full budget.
  if (noes === Infinity && routes.some(({ items }) => items === Infinity)) return null;
  return Math.min(1 + noes, Number.MAX_SAFE_INTEGER);
}
