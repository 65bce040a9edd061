import * as say from '../diagnostics/catalogue/routes.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, atWorkflow, budgetsOf, gatesOf, type Lowered } from '../lower/lowered.js';

/** One problem for each budget of 0, however many routes it closes. */
export function budgetZero(workflow: Lowered): Problem[] {
  const closed = new Map<string | undefined, Set<string>>();
  for (const gate of gatesOf(workflow)) {
    for (const { label: holder, max } of gate.targets.flatMap((target) => budgetsOf(workflow, gate, target))) {
      if (max === 0) closed.set(holder, (closed.get(holder) ?? new Set<string>()).add(gate.label));
    }
  }
  return [...closed].map(([holder, gates]) => ({
    ...say.budgetZero(holder, [...gates]),
    labels: [...new Set(holder === undefined ? gates : [...gates, holder])],
    at: holder === undefined ? atWorkflow(workflow, 'maxKickbacks') : atNode(workflow, holder, 'maxKickbacks'),
  }));
}
