import { splitKey } from '../../schemas/manifest/condition.js';
import { Graph } from '../../schemas/manifest/graph.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf, holderOf } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { conditionFaults, sourcesOf, unknownKeys } from '../analysis/condition-faults.js';
import { Kickbacks } from '../analysis/kickbacks.js';
import { pathFaults, pathsOf } from '../analysis/path-faults.js';
import { type ProofResult, prove } from '../analysis/prover.js';
import type { Lowered, LoweredRule } from '../lower/lowered.js';
import { modelOf } from '../lower/model.js';

/** What both the checks and the manifest need to know about the runs of a workflow, worked out once. */
export interface Analysis {
  model: Model;
  kickbacks: Kickbacks;
  proofs: ReadonlyMap<LoweredRule, ProofResult>;
  /** Nodes with an error that leaves it unclear when they run or what they give. */
  unreliable: ReadonlySet<string>;
}

export function analyseRuns(workflow: Lowered): Analysis {
  const model = modelOf(workflow);
  const kickbacks = new Kickbacks(model);
  const rules = workflow.rules.map((rule): LoweredRule => {
    const unknown = rule.when ? unknownKeys(model, rule.when, rule.guards) : [];
    return unknown.length > 0 ? { ...rule, unknown } : rule;
  });
  const proofs = new Map(rules.map((rule) => [rule, prove(model, kickbacks, rule)]));
  const unreliable = new Set(workflow.broken);
  const judged = new Set<string>();
  const judge = (node: ManifestNode): void => {
    const { label } = node;
    const holder = holderOf(node);
    if (judged.has(label)) return;
    judged.add(label);
    // A scope or a caller is sorted after the nodes inside, but decides whether they run.
    if (holder !== undefined) judge(model.graph.get(holder));
    const condition = conditionOf(node) ?? [];
    const sources = [...sourcesOf(condition), ...pathsOf(node).map(({ path }) => splitKey(path).source), holder ?? ''];
    const faults = [...conditionFaults(model, condition, [label]), ...pathFaults(model, node)];
    if (faults.length > 0 || sources.some((source) => unreliable.has(source))) unreliable.add(label);
  };
  for (const node of model.graph.sorted) judge(node);
  return { model, kickbacks, proofs, unreliable };
}

/** Fills in each node's `maxRounds`, and each rule's `status`, `provedBy` and `unknown`. */
export function withResults(workflow: Lowered, { kickbacks, proofs }: Analysis): Lowered {
  const nodes = workflow.nodes.map((node) => ({ ...node, maxRounds: kickbacks.maxRounds(node.label) }));
  const rules = [...proofs].map(
    ([rule, { breaches, provedBy }]): LoweredRule => ({
      ...rule,
      status: breaches.length === 0 ? 'proved' : 'monitored',
      provedBy,
    }),
  );
  return { ...workflow, nodes, graph: new Graph(nodes), rules };
}
