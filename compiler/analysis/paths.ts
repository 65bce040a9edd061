import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import type { Model } from '../../schemas/solver/model.js';
import { shortestPath } from './cycles.js';

/** A node as another can name it in `needs`: by its `each` or its tool's caller, unless both are in one scope. */
export function labelSeenFrom(graph: Model['graph'], other: ManifestNode, { label, scope }: ManifestNode): string {
  return scope === undefined || scope === other.scope ? label : (graph.callerOf(label) ?? scope);
}

/** One way from a node that starts at once to this one. */
export function pathTo({ graph }: Pick<Model, 'graph'>, label: string): string[] {
  const path = [label];
  for (let need = graph.parents(label).at(-1); need !== undefined; need = graph.parents(need).at(-1)) path.push(need);
  return path.reverse();
}

/** The shortest way down from one node to another, with both ends. Empty if there is none. */
export function pathBetween({ graph }: Pick<Model, 'graph'>, from: string, to: string): string[] {
  return from === to ? [from] : shortestPath(from, to, (label) => graph.children(label).map((next) => next.label));
}
