import { endingsOf, hasHandler, isGate } from '../../schemas/manifest/nodes.js';
import { canBeTarget } from '../analysis/kinds.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, atWorkflow, gatesOf, type Lowered, sourceOf } from '../lower/lowered.js';

export function budgetUnused(workflow: Lowered): Problem[] {
  const gates = gatesOf(workflow);
  const targets = new Set(gates.flatMap((gate) => gate.targets));
  // A gate whose target could not be read may be the one that was meant to spend a budget.
  const knowsAllRoutes = workflow.complete && !gates.some(({ label }) => workflow.broken.has(label));
  const problems = workflow.nodes.flatMap((node): Problem[] => {
    const { label } = node;
    if (!(hasHandler(node) || isGate(node)) || !node.maxKickbacks || workflow.broken.has(label)) return [];
    const unused = canBeTarget(node)
      ? knowsAllRoutes && !targets.has(label)
      : (endingsOf(node) ?? sourceOf(workflow, label).final);
    return unused ? [{ ...say.budgetUnused(node), labels: [label], at: atNode(workflow, label, 'maxKickbacks') }] : [];
  });
  if (workflow.maxKickbacks && knowsAllRoutes && targets.size === 0) {
    problems.push({ ...say.budgetUnused(undefined), labels: [], at: atWorkflow(workflow, 'maxKickbacks') });
  }
  return problems;
}
