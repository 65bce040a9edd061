import type { GateNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { isIrreversible } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { findScenario, type Scenario } from '../../schemas/solver/scenario.js';
import type { Kickbacks } from './kickbacks.js';
import type { Route } from './spend.js';

export interface Rework extends Route {
  step: ManifestNode;
  scenario: Scenario;
}

/** Each gate whose no can void an irreversible step that has started. Lazy, since the pairs can run to millions. */
export function* findRework(model: Model, kickbacks: Kickbacks): Generator<Rework> {
  for (const step of model.graph.sorted.filter(isIrreversible)) {
    const found = new Set<GateNode>();
    for (const { gate, target } of kickbacks.voiding(step.label)) {
      const scenario = found.has(gate) ? undefined : findScenario(model, { started: [step, gate, target] });
      if (!scenario) continue;
      found.add(gate);
      yield { gate, target, step, scenario };
    }
  }
}
