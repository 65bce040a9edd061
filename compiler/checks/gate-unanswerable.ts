import { findDeadlocks } from '../analysis/staffing.js';
import * as say from '../diagnostics/catalogue/approvers.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

export function gateUnanswerable(workflow: Lowered, { model, unreliable }: Analysis): Problem[] {
  return findDeadlocks(model).flatMap((deadlock) => {
    const { gate, others } = deadlock;
    const labels = [gate, ...others].map(({ label }) => label);
    if (labels.some((label) => unreliable.has(label))) return [];
    const [other] = others;
    return {
      ...say.gateUnanswerable(deadlock),
      labels,
      at: atNode(workflow, gate.label, other ? 'distinctFrom' : deadlock.people === 0 ? 'excludeStarter' : 'quorum'),
      related: other && { at: atNode(workflow, other.label, 'approvers'), message: 'draws on the same people' },
    };
  });
}
