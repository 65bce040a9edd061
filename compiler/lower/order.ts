import { Graph } from '../../schemas/manifest/graph.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { endingsOf, holderOf } from '../../schemas/manifest/nodes.js';
import { findCycles } from '../analysis/cycles.js';
import { needsCycle, needsUnknown } from '../diagnostics/catalogue/graph.js';
import { needsFinally, needsOutOfScope, type Placed } from '../diagnostics/catalogue/scopes.js';
import { optionOf, type Problem, type Wording } from '../diagnostics/problem.js';
import { nearest } from '../diagnostics/words.js';
import type { Lowered } from './lowered.js';
import type { Draft } from './nodes/draft.js';

/** Each suggestion compares with every label, and a slip in a loop can leave thousands of `needs` unknown. */
const MOST_SUGGESTIONS = 100;

/** Gives every node its `needs`, without those that are unknown, cross the edge of a scope or close a cycle. */
export function orderNodes(
  drafts: readonly Draft[],
  { ambiguous, hasAllNodes }: Pick<Lowered, 'ambiguous' | 'hasAllNodes'>,
  problems: Problem[],
): { nodes: ManifestNode[]; unordered: Set<string> } {
  const byLabel = new Map(drafts.map((draft) => [draft.node.label, draft]));
  const unordered = new Set(ambiguous);
  const edges = new Map<string, string[]>();
  // By scope, the nodes so far that no other needs. They are the default `needs`: every earlier node is upstream of one.
  const looseByScope = new Map<string | undefined, Set<string>>();
  const needed = new Set<string>();
  let looksAhead = false;
  let unknowns = 0;
  const placed = (node: ManifestNode): Placed => {
    const holder = byLabel.get(holderOf(node) ?? '')?.node;
    return { label: node.label, scope: node.scope, outer: holder ? placed(holder).outer : node.label };
  };

  for (const { node, needs: written, source } of drafts) {
    const { label, scope } = node;
    const loose = looseByScope.get(scope) ?? new Set<string>();
    looseByScope.set(scope, loose);
    const isNeighbour = (name: string): boolean => {
      const other = byLabel.get(name)?.node;
      return (
        other !== undefined &&
        other.kind !== 'tool' &&
        other.scope === scope &&
        (!endingsOf(other) || endingsOf(node) !== undefined)
      );
    };
    const explain = (need: string): Wording | undefined => {
      const other = byLabel.get(need)?.node;
      if (ambiguous.has(need)) return undefined;
      if (other) return endingsOf(other) ? needsFinally(label, need) : needsOutOfScope(placed(node), placed(other));
      if (!hasAllNodes) return undefined;
      const labels = ++unknowns > MOST_SUGGESTIONS ? [] : [...byLabel.keys()];
      const others = labels.filter((name) => name !== label && isNeighbour(name));
      return needsUnknown(label, need, nearest(need, others));
    };
    for (const [index, need] of (written ?? []).entries()) {
      if (isNeighbour(need)) continue;
      unordered.add(label);
      const message = explain(need);
      if (message) problems.push({ ...message, labels: [label], at: optionOf(source.call, 'needs', index) });
    }
    const unread = source.unread.has('needs');
    if (unread) unordered.add(label);
    const needs = [...new Set(written ?? (unread ? [] : loose))].filter(isNeighbour);
    looksAhead ||= needs.some((need) => !edges.has(need));
    edges.set(label, needs);
    for (const need of needs) {
      loose.delete(need);
      needed.add(need);
    }
    // What follows a tool's caller follows the tool.
    if (!needed.has(label) && node.kind !== 'tool') loose.add(label);
  }

  if (looksAhead) {
    const inCycle = new Set<string>();
    for (const { members, path: cycle } of findCycles(edges)) {
      if (!cycle.some((label) => ambiguous.has(label))) problems.push(...cycleProblem(cycle, byLabel));
      for (const label of members) {
        inCycle.add(label);
        unordered.add(label);
        edges.set(label, edges.get(label)?.filter((need) => !members.has(need)) ?? []);
      }
    }
    // Each node of a cycle is needed by another, so no default edge leads to it. A later default still waits for it.
    let followsCycle = false;
    for (const { node, needs } of drafts) {
      if (followsCycle && needs === undefined) unordered.add(node.label);
      followsCycle ||= inCycle.has(node.label);
    }
    dropImplied(edges, byLabel);
  }

  const nodes = drafts.map(({ node }) => ({ ...node, needs: edges.get(node.label) ?? [] }));
  if (unordered.size > 0) {
    // What is inside a node starts after what that node needs. Each is listed after its holder.
    for (const node of nodes) if (unordered.has(holderOf(node) ?? '')) unordered.add(node.label);
    const graph = new Graph(nodes);
    for (const { label } of graph.sorted) {
      if (graph.parents(label).some((need) => unordered.has(need))) unordered.add(label);
    }
  }
  return { nodes, unordered };
}

/** The cycle starts at its first node in the file, whose way into it must be written: a default only looks back. */
function cycleProblem(cycle: readonly string[], byLabel: ReadonlyMap<string, Draft>): Problem[] {
  const [first = '', second = first] = cycle;
  const draft = byLabel.get(first);
  const implicit = cycle.find((label) => byLabel.get(label)?.needs === undefined);
  if (!draft) return [];
  const at = optionOf(draft.source.call, 'needs', draft.needs?.indexOf(second) ?? 0);
  return [{ ...needsCycle(cycle, implicit), labels: cycle, at }];
}

/** A node listed later can make one default edge follow from another. */
function dropImplied(edges: Map<string, string[]>, byLabel: ReadonlyMap<string, Draft>): void {
  const graph = new Graph([...edges].map(([label, needs]) => ({ label, needs })));
  for (const [label, needs] of edges) {
    if (byLabel.get(label)?.needs !== undefined) continue;
    const waiting = needs.filter((need) => graph.get(need).needs.length > 0);
    edges.set(
      label,
      needs.filter((need) => !waiting.some((other) => graph.isUpstream(need, other))),
    );
  }
}
