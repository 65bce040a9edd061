import type { GateNode } from '../../schemas/manifest/manifest.js';
import { pathBetween, pathTo } from '../analysis/paths.js';
import { targetMissing, targetNotStep, targetNotUpstream, targetUnknown } from '../diagnostics/catalogue/routes.js';
import type { Finding, Message } from '../diagnostics/finding.js';
import { nearest } from '../diagnostics/words.js';
import { atNode, gatesOf, type Lowered, sourceOf } from '../lower/lowered.js';

/** Every no has a home: `target-missing`, `target-unknown`, `target-not-step` and `target-not-upstream`. */
export function targets(workflow: Lowered): Finding[] {
  return gatesOf(workflow).flatMap((gate): Finding[] => {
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
  return graph.find(target)?.kind === 'step' && graph.isUpstream(target, gate.label);
}

function explain(workflow: Lowered, gate: GateNode, target: string): Message | undefined {
  const { graph, unordered, hasAllNodes } = workflow;
  const node = graph.find(target);
  const steps = stepsBefore(workflow, gate);
  if (!node) return hasAllNodes ? targetUnknown(gate.label, target, steps, nearest(target, steps)) : undefined;
  if (node.kind !== 'step') {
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
  return nodes.filter((node) => node.kind === 'step').map((node) => node.label);
}
