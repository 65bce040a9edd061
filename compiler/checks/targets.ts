import type { GateNode } from '../../schemas/manifest/manifest.js';
import { canBeTarget } from '../analysis/kinds.js';
import { pathBetween, pathTo } from '../analysis/paths.js';
import { targetMissing, targetNotStep, targetNotUpstream, targetUnknown } from '../diagnostics/catalogue/routes.js';
import type { Problem, Wording } from '../diagnostics/problem.js';
import { nearest } from '../diagnostics/words.js';
import { atNode, gatesOf, type Lowered, sourceOf } from '../lower/lowered.js';

/** Every no has a home: `target-missing`, `target-unknown`, `target-not-step` and `target-not-upstream`. */
export function targets(workflow: Lowered): Problem[] {
  return gatesOf(workflow).flatMap((gate): Problem[] => {
    const { label } = gate;
    const { final, unread } = sourceOf(workflow, label);
    if (gate.targets.length === 0 && !final && !unread.has('target') && !unread.has('final')) {
      return [{ ...targetMissing(label, stepsBefore(workflow, gate)), labels: [label], at: atNode(workflow, label) }];
    }
    return gate.targets.flatMap((target, index) => {
      const message = canReceive(workflow, gate, target) ? undefined : explain(workflow, gate, target);
      return message ? { ...message, labels: [label, target], at: atNode(workflow, label, 'target', index) } : [];
    });
  });
}

export function canReceive({ graph }: Lowered, gate: GateNode, target: string): boolean {
  return canBeTarget(graph.find(target)) && graph.isUpstream(target, gate.label);
}

function explain(workflow: Lowered, gate: GateNode, target: string): Wording | undefined {
  const { graph, unordered, hasAllNodes } = workflow;
  const node = graph.find(target);
  const steps = stepsBefore(workflow, gate);
  if (!node) return hasAllNodes ? targetUnknown(gate.label, target, steps, nearest(target, steps)) : undefined;
  if (!canBeTarget(node)) {
    return workflow.ambiguous.has(target) ? undefined : targetNotStep(gate.label, target, node.kind, steps);
  }
  // Mending a `needs` adds edges. That may put the target before the gate, unless it already waits for the gate.
  const isAfter = workflow.ambiguous.size === 0 && graph.isUpstream(gate.label, target);
  if ((unordered.has(gate.label) && !isAfter) || workflow.ambiguous.has(target)) return undefined;

  const order = [...pathTo(workflow, gate.label), ...pathBetween(workflow, gate.label, target).slice(1)];
  return targetNotUpstream(gate.label, target, steps, order);
}

/** Nearest first. If the gate's place in the order is in doubt, a step that does not wait for it may be before it. */
function stepsBefore({ graph, unordered }: Lowered, { label }: GateNode): string[] {
  const maybe = unordered.has(label) ? graph.sorted.filter((node) => !graph.isUpstream(label, node.label)) : [];
  const nodes = [...new Set([...graph.ancestors(label).reverse(), ...maybe])];
  return nodes.filter(canBeTarget).map((node) => node.label);
}
