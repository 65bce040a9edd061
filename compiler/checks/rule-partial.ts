import { findScenario } from '../../schemas/solver/scenario.js';
import { prove } from '../analysis/prover.js';
import * as say from '../diagnostics/catalogue/unproven/bypassed.js';
import type { Problem } from '../diagnostics/problem.js';
import { atNode, atRule, type Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';
import { isJudgeable } from './rule-unproven.js';

/** A tag reads as "all of them", so `requireBefore` must say which it means wherever the two differ. */
export function rulePartial(workflow: Lowered, analysis: Analysis): Problem[] {
  const { model, kickbacks, proofs, unreliable } = analysis;
  return [...proofs].flatMap(([rule, { breaches }]) => {
    const { source } = rule;
    if (rule.kind !== 'requireBefore' || rule.earlier.length < 2 || source.every !== undefined) return [];
    if (!isJudgeable(workflow, analysis, rule) || rule.earlier.some((label) => unreliable.has(label))) return [];
    if (rule.mode === 'prove' && breaches.length > 0) return [];
    for (const breach of prove(model, kickbacks, { ...rule, every: true }).breaches) {
      if (breach.how !== 'bypassed') continue;
      const { node, skipped, absent } = breach;
      const lacking = [...absent, ...skipped].map(({ label }) => label);
      const [first] = lacking;
      const applies = { when: rule.when, unknown: rule.unknown, to: node };
      const enough = rule.earlier.find(
        (label) =>
          model.graph.isVisible(label, node.label) &&
          findScenario(model, { started: [node, model.graph.get(label)], skipped, applies }),
      );
      if (enough === undefined || first === undefined) continue;
      return {
        ...say.rulePartial(rule, breach, { enough, lacking }),
        labels: [node.label, ...lacking],
        at: atRule(source, 'earlier'),
        related: { at: atNode(workflow, first), message: 'need not have passed' },
      };
    }
    return [];
  });
}
