import { groupBy } from '../../schemas/values/group-by.js';
import { findShortfalls, remedyFor } from '../analysis/starvation.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, atWorkflow, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

/** One problem for each gate, however many of its budgets are short. */
export function budgetStarved(workflow: Lowered, { model, kickbacks, unreliable }: Analysis): Problem[] {
  const shortfalls = findShortfalls(model, kickbacks).filter(
    ({ gate, rivals }) =>
      !unreliable.has(gate.label) &&
      !rivals.some((rival) => unreliable.has(rival.gate.label) || unreliable.has(rival.target.label)),
  );
  const remedied = groupBy(shortfalls, ({ owner }) => owner).flatMap((ofOneBudget) => {
    const remedy = remedyFor(ofOneBudget);
    return ofOneBudget.map((shortfall) => ({ ...shortfall, remedy }));
  });
  return groupBy(remedied, ({ gate }) => gate).map((ofOneGate) => {
    const [first] = ofOneGate;
    const { gate, owner } = first;
    return {
      ...say.budgetStarved(first, ofOneGate),
      labels: owner ? [gate.label, owner.label] : [gate.label],
      at: owner ? atNode(workflow, owner.label, 'maxKickbacks') : atWorkflow(workflow, 'maxKickbacks'),
      related: { at: atNode(workflow, gate.label), message: 'may get none of it' },
    };
  });
}
