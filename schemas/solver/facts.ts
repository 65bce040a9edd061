import type { Graph } from '../manifest/graph.js';
import type { ManifestNode } from '../manifest/manifest.js';
import { isIrreversible, mostItemsOf, targetsOfNode } from '../manifest/nodes.js';
import { remembered } from '../values/remembered.js';

// A call in which an irreversible step has started outlives a kickback to its caller, as a fact.

/** Whether the node can start in a fact, where it reads the outside as it stood before the kickback. */
export function mayStartInFact(graph: Graph<ManifestNode>, { label, scope = '' }: ManifestNode): boolean {
  return (
    graph.isInTool(label) &&
    graph.members(scope).some((step) => isIrreversible(step) && !graph.isUpstream(label, step.label))
  );
}

/** Whether the node's call can be made in a later round than a fact of its tool. No approval is waived in such a call. */
export function mayFollowFact(graph: Graph<ManifestNode>, { label, scope = '' }: ManifestNode): boolean {
  const caller = graph.callerOf(label);
  if (caller === undefined || mostItemsOf(graph.get(scope)) < 2 || !graph.members(scope).some(isIrreversible))
    return false;
  return remembered(REDONE, graph, () => findRedone(graph)).has(caller);
}

const REDONE = new WeakMap<Graph<ManifestNode>, Set<string>>();

/** The nodes that a no can void once they have started: those from its target on that do not wait for its gate. */
function findRedone(graph: Graph<ManifestNode>): Set<string> {
  const redone = new Set<string>();
  for (const gate of graph.sorted) {
    const reached = new Set(targetsOfNode(gate));
    for (const label of reached) {
      redone.add(label);
      for (const next of graph.children(label)) if (!graph.isUpstream(gate.label, next.label)) reached.add(next.label);
    }
  }
  return redone;
}
