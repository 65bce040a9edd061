import { Graph } from '../../schemas/manifest/graph.js';
import { conditionOf } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { conditionFaults, sourcesOf } from '../analysis/condition-faults.js';
import { Kickbacks } from '../analysis/kickbacks.js';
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
  const proofs = new Map(workflow.rules.map((rule) => [rule, prove(model, kickbacks, rule)]));
  const unreliable = new Set(workflow.broken);
  for (const node of model.graph.sorted) {
    const condition = conditionOf(node);
    if (condition === undefined) continue;
    const readsUnreliable = sourcesOf(condition).some((source) => unreliable.has(source));
    if (readsUnreliable || conditionFaults(model, condition, [node.label]).length > 0) unreliable.add(node.label);
  }
  return { model, kickbacks, proofs, unreliable };
}

/** Fills in each node's `maxRounds`, and each rule's `status` and `provedBy`. */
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
