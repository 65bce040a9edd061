import type { GateNode, StepNode } from '../../schemas/manifest/manifest.js';

export interface Route {
  gate: GateNode;
  target: StepNode;
}

/** An upper bound on the kickbacks that can ever be paid for along these routes. */
export function spend(routes: readonly Route[], workflowBudget: number | undefined): number {
  return Math.min(workflowBudget ?? Infinity, sumOver(routes, 'gate', 'target'), sumOver(routes, 'target', 'gate'));
}

/** Each node at one end spends no more than its own budget, nor than all the budgets at the other ends. */
function sumOver(routes: readonly Route[], end: keyof Route, otherEnd: keyof Route): number {
  const opposite = new Map<GateNode | StepNode, number>();
  for (const route of routes) {
    opposite.set(route[end], (opposite.get(route[end]) ?? 0) + (route[otherEnd].maxKickbacks ?? Infinity));
  }
  let sum = 0;
  for (const [node, budget] of opposite) sum += Math.min(node.maxKickbacks ?? Infinity, budget);
  return sum;
}

/** The most rounds that these routes can put a node through; null if a person can always pay for one more. */
export function roundsAlong(routes: readonly Route[], workflowBudget: number | undefined): number | null {
  if (routes.some(({ gate }) => gate.onExhausted === 'ask')) return null;
  return Math.min(1 + spend(routes, workflowBudget), Number.MAX_SAFE_INTEGER);
}
