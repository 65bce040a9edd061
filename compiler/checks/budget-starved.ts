import { groupBy } from '../analysis/group-by.js';
import type { Analysis } from '../analysis/index.js';
import { findShortfalls, remedyFor } from '../analysis/starvation.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Finding } from '../diagnostics/finding.js';
import { atNode, atWorkflow, type Lowered } from '../lower/lowered.js';

/** One finding for each gate, however many of its budgets are short. */
export function budgetStarved(workflow: Lowered, { model, kickbacks, doubtful }: Analysis): Finding[] {
  const shortfalls = findShortfalls(model, kickbacks).filter(
    ({ gate, rivals }) =>
      !doubtful.has(gate.label) &&
      !rivals.some((rival) => doubtful.has(rival.gate.label) || doubtful.has(rival.target.label)),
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
