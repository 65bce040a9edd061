import type { GateNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { canBeTarget } from '../analysis/kinds.js';
import { pathBetween, pathTo } from '../analysis/paths.js';
import {
  type Homes,
  targetMissing,
  targetNotStep,
  targetNotUpstream,
  targetUnknown,
} from '../diagnostics/catalogue/routes.js';
import { targetInTool, targetOutOfScope } from '../diagnostics/catalogue/scopes.js';
import type { Problem, Wording } from '../diagnostics/problem.js';
import { nearest } from '../diagnostics/words.js';
import { atNode, gatesOf, type Lowered, sourceOf } from '../lower/lowered.js';

/** Every no has a home: `target-missing`, `-unknown`, `-not-step`, `-out-of-scope` and `-not-upstream`. */
export function targets(workflow: Lowered): Problem[] {
  return gatesOf(workflow).flatMap((gate): Problem[] => {
    const { label } = gate;
    const { final, unread } = sourceOf(workflow, label);
    if (gate.targets.length === 0 && !final && !unread.has('target') && !unread.has('final')) {
      return [{ ...targetMissing(label, homesOf(workflow, gate)), labels: [label], at: atNode(workflow, label) }];
    }
    return gate.targets.flatMap((target, index) => {
      const message = canReceive(workflow, gate, target) ? undefined : explain(workflow, gate, target);
      return message ? { ...message, labels: [label, target], at: atNode(workflow, label, 'target', index) } : [];
    });
  });
}

export function canReceive({ graph }: Lowered, gate: GateNode, target: string): boolean {
  const node = graph.find(target);
  return canBeTarget(node) && isInReach(graph, gate, node) && graph.isUpstream(target, gate.label);
}

/** A no inside a scope stays inside it. One outside may go into an `each`, but not into a tool. */
function isInReach(graph: Lowered['graph'], gate: GateNode, { label, scope }: ManifestNode): boolean {
  return gate.scope === scope || (gate.scope === undefined && !graph.isInTool(label));
}

function explain(workflow: Lowered, gate: GateNode, target: string): Wording | undefined {
  const { graph, unordered, hasAllNodes } = workflow;
  const node = graph.find(target);
  const homes = homesOf(workflow, gate);
  const { steps } = homes;
  if (!node) return hasAllNodes ? targetUnknown(gate.label, target, homes, nearest(target, steps)) : undefined;
  if (workflow.ambiguous.has(target)) return undefined;
  if (!canBeTarget(node)) return targetNotStep(gate.label, node, homes);
  if (!isInReach(graph, gate, node)) {
    const scope = graph.get(gate.scope ?? node.scope ?? '');
    return gate.scope === undefined && scope.kind === 'tool'
      ? targetInTool(gate.label, target, scope)
      : targetOutOfScope(gate.label, scope, target, steps);
  }
  // Mending a `needs` adds edges. That may put the target before the gate, unless it already waits for the gate.
  const isAfter = workflow.ambiguous.size === 0 && graph.isUpstream(gate.label, target);
  if (unordered.has(gate.label) && !isAfter) return undefined;

  const order = [...pathTo(workflow, gate.label), ...pathBetween(workflow, gate.label, target).slice(1)];
  return targetNotUpstream(gate.label, target, homes, order);
}

/** If the gate's place in the order is in doubt, a step that does not wait for it may be before it. */
function homesOf({ graph, unordered }: Lowered, gate: GateNode): Homes {
  const { label } = gate;
  const nodes = graph.ancestors(label).reverse();
  const maybe = unordered.has(label) ? graph.sorted.filter((node) => !graph.isUpstream(label, node.label)) : [];
  const steps = (maybe.length > 0 ? [...new Set([...nodes, ...maybe])] : nodes)
    .filter((node) => canBeTarget(node) && isInReach(graph, gate, node))
    .map((node) => node.label);
  return { steps, scope: gate.scope === undefined ? undefined : graph.get(gate.scope) };
}
