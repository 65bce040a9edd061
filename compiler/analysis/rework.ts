import type { GateNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { isIrreversible } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { findScenario, type Scenario } from '../../schemas/solver/scenario.js';
import type { Kickbacks } from './kickbacks.js';
import { isApproval } from './kinds.js';
import type { Route } from './spend.js';

export interface Rework extends Route {
  step: ManifestNode;
  scenario: Scenario;
}

/** Each gate whose no can void an irreversible step that has started. Lazy, since the pairs can run to millions. */
export function* findRework(model: Model, kickbacks: Kickbacks): Generator<Rework> {
  for (const step of model.graph.sorted.filter(isIrreversible)) {
    const isAskedInCall =
      model.graph.isInTool(step.label) &&
      model.graph
        .ancestors(step.label)
        .some((node) => isApproval(node) && model.graph.isYesFor(node.label, step.label));
    const found = new Set<GateNode>();
    for (const { gate, target } of kickbacks.voiding(step.label)) {
      // A no from outside leaves such a call as a fact, and a person is asked before any other.
      if (isAskedInCall && gate.scope !== step.scope) continue;
      const scenario = found.has(gate) ? undefined : findScenario(model, { started: [step, gate, target] });
      if (!scenario) continue;
      found.add(gate);
      yield { gate, target, step, scenario };
    }
  }
}
