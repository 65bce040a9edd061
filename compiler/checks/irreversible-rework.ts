import { labelSeenFrom, pathBetween } from '../analysis/paths.js';
import { findRework } from '../analysis/rework.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

/** There is one for each pair of a gate and a step, so a generated workflow could have millions. */
const MAX_PROBLEMS = 200;

export function irreversibleRework(workflow: Lowered, { model, kickbacks, unreliable }: Analysis): Problem[] {
  const problems: Problem[] = [];
  for (const rework of findRework(model, kickbacks)) {
    const { gate, target, step, caller } = rework;
    const labels = [gate.label, step.label];
    if (labels.some((label) => unreliable.has(label))) continue;
    const voided = pathBetween(model, target.label, caller ?? step.label);
    const gateWaits = model.graph.isUpstream(step.label, gate.label);
    problems.push({
      ...(caller === undefined
        ? say.irreversibleRework(rework, voided, gateWaits, labelSeenFrom(model.graph, gate, step))
        : say.callRepeated(rework, caller, voided, gateWaits)),
      labels,
      at: atNode(workflow, gate.label, 'target', gate.targets.indexOf(target.label)),
      related: { at: atNode(workflow, step.label, 'irreversible'), message: 'must never run twice' },
    });
    if (problems.length === MAX_PROBLEMS) break;
  }
  return problems;
}
