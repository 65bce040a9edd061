import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf, isGate } from '../../schemas/manifest/nodes.js';
import { remembered } from '../../schemas/values/remembered.js';
import { type Absence, absenceOf, findWithoutTargets } from '../analysis/items.js';
import { canBeTarget } from '../analysis/kinds.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, gatesOf, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

export function targetSkippable(workflow: Lowered, { model, unreliable }: Analysis): Problem[] {
  const { graph } = model;
  const byScope = new Map<string | undefined, ManifestNode[]>();
  const steadyStepsIn = (scope: string | undefined): ManifestNode[] =>
    remembered(byScope, scope, () =>
      (scope === undefined ? graph.sorted : graph.inOrder(graph.members(scope))).filter(
        (node) => canBeTarget(node) && node.scope === scope && !conditionOf(node),
      ),
    );
  return gatesOf(workflow).flatMap((gate) => {
    const labels = [gate.label, ...gate.targets];
    const [first] = gate.targets;
    if (first === undefined || labels.some((label) => unreliable.has(label))) return [];
    const targets = gate.targets.map((label) => graph.get(label));
    const scenario = findWithoutTargets(model, gate, targets);
    if (!scenario) return [];
    const [steady] = graph.nearestFirst(gate.label, steadyStepsIn(gate.scope));
    const absence = absenceOf(model, graph.get(first), scenario);
    return {
      ...say.targetSkippable(gate, scenario, absence, steady?.label),
      labels,
      at: atNode(workflow, gate.label, 'target'),
      related: placeOf(workflow, absence),
    };
  });
}

function placeOf(workflow: Lowered, { kind, nodes: [node] }: Absence): Problem['related'] {
  if (kind === 'empty') return { at: atNode(workflow, node.label, 'over'), message: 'can be empty' };
  if (!isGate(node)) return { at: atNode(workflow, node.label, 'when'), message: 'skipped unless this holds' };
  return { at: atNode(workflow, node.label, node.final ? 'final' : 'onExhausted'), message: 'can decline every item' };
}
