import * as say from '../diagnostics/catalogue/routes.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, budgetsOf, gatesOf, type Lowered, sourceOf } from '../lower/lowered.js';

export function budgetMissing(workflow: Lowered): Problem[] {
  if (workflow.source.unread.has('maxKickbacks')) return [];
  const mayHaveOne = (label: string): boolean =>
    workflow.ambiguous.has(label) || sourceOf(workflow, label).unread.has('maxKickbacks');
  return gatesOf(workflow).flatMap((gate) => {
    const open = gate.targets.filter((target) => budgetsOf(workflow, gate, target).length === 0 && !mayHaveOne(target));
    if (open.length === 0 || mayHaveOne(gate.label)) return [];
    const at = atNode(workflow, gate.label, 'target');
    return { ...say.budgetMissing(gate.label, open), labels: [gate.label, ...open], at };
  });
}
