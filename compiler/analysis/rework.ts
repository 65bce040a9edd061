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
  /** Set if the step is in a tool and the gate is not: the no voids this step, which may then make the call again. */
  caller: string | undefined;
}

/** Each gate whose no can void an irreversible step that has started. Lazy, since the pairs can run to millions. */
export function* findRework(model: Model, kickbacks: Kickbacks): Generator<Rework> {
  const { graph } = model;
  for (const step of graph.sorted.filter(isIrreversible)) {
    const isAskedInItem =
      graph.isInTool(step.label) &&
      graph.members(step.scope ?? '').some((node) => isApproval(node) && graph.isYesFor(node.label, step.label));
    const found = new Set<GateNode>();
    for (const { gate, target } of kickbacks.voiding(step.label)) {
      const caller = gate.scope === step.scope ? undefined : graph.callerOf(step.label);
      // The call stays as a fact, and in any later one that approval is asked, whatever its `waiveWhen` says.
      if (caller !== undefined && isAskedInItem) continue;
      const scenario = found.has(gate) ? undefined : findScenario(model, { started: [step, gate, target] });
      if (!scenario) continue;
      found.add(gate);
      yield { gate, target, step, scenario, caller };
    }
  }
}
