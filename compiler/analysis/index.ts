import { Graph } from '../../schemas/manifest/graph.js';
import type { Lowered, LoweredRule } from '../lower/lowered.js';
import { conditionFaults, sourcesOf } from './condition-faults.js';
import { Kickbacks } from './kickbacks.js';
import { conditionOf, type Model, modelOf } from './model.js';
import { prove, type Verdict } from './prover.js';

/** What both the checks and the manifest need to know about the runs of a workflow, worked out once. */
export interface Analysis {
  model: Model;
  kickbacks: Kickbacks;
  verdicts: ReadonlyMap<LoweredRule, Verdict>;
  /** Nodes with an error that leaves it unclear when they run or what they give. */
  doubtful: ReadonlySet<string>;
}

export function analyseRuns(workflow: Lowered): Analysis {
  const model = modelOf(workflow);
  const kickbacks = new Kickbacks(model);
  const verdicts = new Map(workflow.rules.map((rule) => [rule, prove(model, kickbacks, rule)]));
  const doubtful = new Set(workflow.broken);
  for (const node of model.graph.sorted) {
    const condition = conditionOf(node);
    if (condition === undefined) continue;
    const readsDoubtful = sourcesOf(condition).some((source) => doubtful.has(source));
    if (readsDoubtful || conditionFaults(model, condition, [node.label]).length > 0) doubtful.add(node.label);
  }
  return { model, kickbacks, verdicts, doubtful };
}

/** Fills in each node's `maxRounds`, and each rule's `status` and `provedBy`. */
export function withResults(workflow: Lowered, { kickbacks, verdicts }: Analysis): Lowered {
  const nodes = workflow.nodes.map((node) => ({ ...node, maxRounds: kickbacks.maxRounds(node.label) }));
  const rules = [...verdicts].map(
    ([rule, { breaches, provedBy }]): LoweredRule => ({
      ...rule,
      status: breaches.length === 0 ? 'proved' : 'monitored',
      provedBy,
    }),
  );
  return { ...workflow, nodes, graph: new Graph(nodes), rules };
}
