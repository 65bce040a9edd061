import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Graph } from '../../schemas/manifest/graph.js';

/** More than 64 nodes, so that a row of ancestors spans several words. Each needs some of those before it. */
const nodeLists = fc.array(fc.array(fc.nat(), { maxLength: 2 }), { minLength: 70, maxLength: 100 }).map((picks) =>
  picks.map((picked, index) => ({
    label: `n${index}`,
    needs: [...new Set(index === 0 ? [] : picked.map((pick) => `n${pick % index}`))],
  })),
);

test('every way to ask what is upstream agrees with a walk over the needs', () => {
  const agrees = (nodes) => {
    const graph = new Graph(nodes.toReversed());
    const among = graph.inOrder(nodes.filter((_, index) => index % 3 === 0));
    for (const { label, needs } of nodes) {
      const reached = new Set(needs);
      for (const need of reached) for (const earlier of graph.get(need).needs) reached.add(earlier);
      const upstream = graph.sorted.filter((node) => reached.has(node.label));
      const chosen = upstream.filter((node) => among.includes(node));
      expect(graph.sorted.filter((node) => graph.isUpstream(node.label, label))).toEqual(upstream);
      expect(graph.ancestors(label)).toEqual(upstream);
      expect([...graph.nearestFirst(label, among)]).toEqual(chosen.toReversed());
      expect(graph.nearestUpstream(label, (node) => among.includes(node))).toBe(chosen.at(-1));
    }
  };
  fc.assert(fc.property(nodeLists, agrees), { seed: 1, numRuns: 5 });
});
