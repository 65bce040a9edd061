import type { Analysis } from '../analysis/index.js';
import { findDeadlocks } from '../analysis/staffing.js';
import * as say from '../diagnostics/catalogue/approvers.js';
import type { Finding } from '../diagnostics/finding.js';
import { atNode, type Lowered } from '../lower/lowered.js';

export function gateUnanswerable(workflow: Lowered, { model, doubtful }: Analysis): Finding[] {
  return findDeadlocks(model).flatMap((deadlock) => {
    const { gate, others } = deadlock;
    const labels = [gate, ...others].map(({ label }) => label);
    if (labels.some((label) => doubtful.has(label))) return [];
    const [other] = others;
    return {
      ...say.gateUnanswerable(deadlock),
      labels,
      at: atNode(workflow, gate.label, other ? 'distinctFrom' : deadlock.people === 0 ? 'excludeStarter' : 'quorum'),
      related: other && { at: atNode(workflow, other.label, 'approvers'), message: 'draws on the same people' },
    };
  });
}
