import { hasOutput } from '../analysis/kinds.js';
import { findMixup, isRenewedBy } from '../analysis/messages.js';
import * as say from '../diagnostics/catalogue/paths.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

export function waitAmbiguous(workflow: Lowered, { model, kickbacks, unreliable }: Analysis): Problem[] {
  const { graph } = model;
  return workflow.nodes.flatMap((wait): Problem[] => {
    const { label } = wait;
    if (wait.kind !== 'wait' || !wait.message || unreliable.has(label)) return [];
    const mixup = findMixup(model, kickbacks, wait);
    if (!mixup) return [];
    const at = wait.key === undefined ? atNode(workflow, label) : atNode(workflow, label, 'key');
    if (mixup.between === 'items') return [{ ...say.waitMixesItems(wait, mixup.scope), labels: [label], at }];
    const { gate } = mixup.route;
    if (unreliable.has(gate.label)) return [];
    const routes = kickbacks.voiding(label);
    const giver = graph.nearestUpstream(
      label,
      (node) =>
        node.kind === 'step' &&
        node.scope === wait.scope &&
        hasOutput(node) &&
        routes.every((route) => isRenewedBy(model, node, route)),
    );
    return [
      {
        ...say.waitMixesRounds(wait, mixup, giver?.label),
        labels: [label, gate.label],
        at,
        related: { at: atNode(workflow, gate.label, 'target'), message: 'starts the wait afresh' },
      },
    ];
  });
}
