import type { Graph } from '../../schemas/manifest/graph.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';

/** Past this many ancestors, a node is typed as seeing every output: longer chains of interfaces defeat `tsc`. */
const MOST_ANCESTORS = 1000;

/** A node's ancestors, as those of its largest parent and the rest. This keeps the generated text linear. */
interface Upstream {
  readonly parent: string | undefined;
  readonly rest: readonly string[];
}

/** Only the ancestors whose outputs a node can read: none in another scope. Nodes with too many are left out. */
export function upstreamOf(graph: Graph<ManifestNode>): Map<string, Upstream> {
  const upstream = new Map<string, Upstream>();
  const counts = new Map<string, number>();
  const countOf = (label: string): number => counts.get(label) ?? Number.POSITIVE_INFINITY;
  const needsOf = ({ label, scope, needs }: ManifestNode): readonly string[] =>
    scope === undefined ? needs : graph.parents(label);
  for (const node of graph.sorted) {
    const { label } = node;
    const needs = needsOf(node);
    const parent = needs.reduce(
      (largest, need) => (countOf(need) > countOf(largest ?? need) ? need : largest),
      needs[0],
    );
    const inherited = parent === undefined ? 0 : countOf(parent);
    const isNew = (other: string): boolean => parent === undefined || !graph.isUpstream(other, parent);
    const rest = new Set(needs.filter(isNew));
    for (const other of rest) {
      if (inherited + rest.size > MOST_ANCESTORS) break;
      for (const need of needsOf(graph.get(other))) if (isNew(need)) rest.add(need);
    }
    if (inherited + rest.size > MOST_ANCESTORS) continue;
    counts.set(label, inherited + rest.size);
    upstream.set(label, { parent, rest: [...rest] });
  }
  return upstream;
}
