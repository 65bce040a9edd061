import type { Analysis } from '../analysis/index.js';
import { pathBetween } from '../analysis/paths.js';
import { findRework } from '../analysis/rework.js';
import * as say from '../diagnostics/catalogue/kickbacks.js';
import type { Finding } from '../diagnostics/finding.js';
import { atNode, type Lowered } from '../lower/lowered.js';

/** There is one for each pair of a gate and a step, so a generated workflow could have millions. */
const MAX_FINDINGS = 200;

export function irreversibleRework(workflow: Lowered, { model, kickbacks, doubtful }: Analysis): Finding[] {
  const findings: Finding[] = [];
  for (const rework of findRework(model, kickbacks)) {
    const { gate, target, step } = rework;
    const labels = [gate.label, step.label];
    if (labels.some((label) => doubtful.has(label))) continue;
    const voided = pathBetween(model, target.label, step.label);
    findings.push({
      ...say.irreversibleRework(rework, voided, model.graph.isUpstream(step.label, gate.label)),
      labels,
      at: atNode(workflow, gate.label, 'target', gate.targets.indexOf(target.label)),
      related: { at: atNode(workflow, step.label, 'irreversible'), message: 'must never run twice' },
    });
    if (findings.length === MAX_FINDINGS) break;
  }
  return findings;
}
