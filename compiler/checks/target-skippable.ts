import { conditionOf } from '../../schemas/manifest/nodes.js';
import { findScenario } from '../../schemas/solver/scenario.js';
import { canBeTarget } from '../analysis/kinds.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, gatesOf, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

export function targetSkippable(workflow: Lowered, { model, unreliable }: Analysis): Problem[] {
  const { graph } = model;
  return gatesOf(workflow).flatMap((gate) => {
    const labels = [gate.label, ...gate.targets];
    const [first] = gate.targets;
    if (first === undefined || labels.some((label) => unreliable.has(label))) return [];
    const scenario = findScenario(model, { started: [gate], skipped: gate.targets.map((label) => graph.get(label)) });
    if (!scenario) return [];
    const steady = graph.ancestors(gate.label).findLast((node) => canBeTarget(node) && !conditionOf(node));
    return {
      ...say.targetSkippable(gate, scenario, steady?.label),
      labels,
      at: atNode(workflow, gate.label, 'target'),
      related: { at: atNode(workflow, first, 'when'), message: 'skipped unless this holds' },
    };
  });
}
