import type { ApprovalNode, HumanRule, ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import { isScope } from '../../schemas/manifest/nodes.js';
import { isAtLeastAsStrong, strengthAskedBy, strengthOf } from '../../schemas/manifest/strength.js';
import { type Model, mayBeSkipped } from '../../schemas/solver/model.js';
import { remembered } from '../../schemas/values/remembered.js';
import { isApproval } from './kinds.js';

type Graph = Model['graph'];

/** Thousands of rules may each take any approval, so those that ask alike share what is found. */
const SHARED = new WeakMap<Graph, Map<string, Prerequisites>>();

export function prerequisitesOf({ graph }: Model, rule: ManifestRule): Prerequisites {
  const known = remembered(SHARED, graph, () => new Map<string, Prerequisites>());
  if (rule.kind !== 'requireHumanBefore') {
    const labels = rule.kind === 'requireBefore' ? rule.earlier : [];
    return remembered(known, labels.join(), () => new Prerequisites(graph, nodesOf(graph, labels)));
  }
  const asked = strengthAskedBy(rule);
  return remembered(known, JSON.stringify([rule.gates, asked]), () => {
    const strong = gatesNamedBy(graph, rule).filter((gate) => isAtLeastAsStrong(strengthOf(gate), asked));
    return new Prerequisites(graph, strong);
  });
}

/** The approvals whose yes a rule would count if it were strong enough. */
export function gatesNamedBy(graph: Graph, { gates }: HumanRule): ApprovalNode[] {
  return (gates ? nodesOf(graph, gates) : graph.sorted).filter(isApproval);
}

/** Whether a prerequisite is so placed that it meets the rule for this node. */
export function countsFor(graph: Graph, rule: ManifestRule, earlier: ManifestNode, { label }: ManifestNode): boolean {
  return rule.kind === 'requireHumanBefore'
    ? graph.isYesFor(earlier.label, label)
    : graph.isVisible(earlier.label, label);
}

function nodesOf(graph: Graph, labels: readonly string[]): ManifestNode[] {
  return graph.inOrder(labels.map((label) => graph.get(label)));
}

/** The nodes that meet a rule by having passed, wherever they are in the graph. */
export class Prerequisites {
  /** In the graph's order. */
  readonly nodes: readonly ManifestNode[];
  readonly #graph: Graph;
  /** Those that cannot be skipped. */
  readonly #certain: ReadonlySet<ManifestNode>;
  /** By node, from the first that is certain to the last that has been asked about. */
  readonly #nearest = new Map<string, ManifestNode | undefined>();

  constructor(graph: Graph, nodes: readonly ManifestNode[]) {
    this.nodes = nodes;
    this.#graph = graph;
    this.#certain = new Set(nodes.filter((node) => !mayBeSkipped(node)));
  }

  /** Of those that cannot be skipped, the likeliest to count for this node: the only one, or the nearest upstream. */
  certainFor({ label }: ManifestNode): ManifestNode | undefined {
    const [graph, nearest] = [this.#graph, this.#nearest];
    const [first] = this.#certain;
    if (!first || this.#certain.size === 1) return first;
    const next = graph.positionOf(first.label) + nearest.size;
    for (const node of graph.sorted.slice(next, graph.positionOf(label) + 1)) {
      // What is inside a scope counts for nothing after it.
      const needs = isScope(node) ? node.needs : graph.parents(node.label);
      const direct = needs.map((need) => graph.get(need)).findLast((need) => this.#certain.has(need));
      nearest.set(node.label, direct ?? needs.map((need) => nearest.get(need)).findLast(Boolean));
    }
    return nearest.get(label);
  }
}
