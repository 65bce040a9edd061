/** A declared `maxKickbacks`. */
export type DeclaredBudget =
  | { readonly on: 'gate' | 'step'; readonly label: string; readonly max: number }
  | { readonly on: 'workflow'; readonly label?: undefined; readonly max: number };

interface Holder {
  readonly label: string;
  readonly maxKickbacks?: number;
}

/** The budgets that one no spends from: the gate's, its target's and the workflow's, each only if it is declared. */
export function budgetsOnRoute(gate: Holder, target: Holder, workflow: number | null | undefined): DeclaredBudget[] {
  const budgets: DeclaredBudget[] = [];
  if (gate.maxKickbacks !== undefined) budgets.push({ on: 'gate', label: gate.label, max: gate.maxKickbacks });
  if (target.maxKickbacks !== undefined) budgets.push({ on: 'step', label: target.label, max: target.maxKickbacks });
  if (typeof workflow === 'number') budgets.push({ on: 'workflow', max: workflow });
  return budgets;
}
