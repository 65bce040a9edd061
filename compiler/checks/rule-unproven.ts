import { isDeclaredNode } from '../../schemas/declaration/calls.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOption } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { sourcesOf } from '../analysis/condition-faults.js';
import { pathBetween, pathTo } from '../analysis/paths.js';
import { type Breach, prerequisitesOf } from '../analysis/prover.js';
import * as say from '../diagnostics/catalogue/rules.js';
import type { Problem, Wording } from '../diagnostics/problem.js';
import { atNode, atRule, type Lowered, type LoweredRule } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';
import { isSelectable } from './rule-unmatched.js';

export function ruleUnproven(workflow: Lowered, { model, proofs, unreliable }: Analysis): Problem[] {
  if (!isSelectable(workflow)) return [];
  return [...proofs].flatMap(([rule, { breaches }]) => {
    if (rule.mode !== 'prove' || (rule.when && sourcesOf(rule.when).some((source) => unreliable.has(source))))
      return [];
    return breaches.flatMap((breach) => {
      const labels = [...new Set([breach.node, ...causesOf(breach)].map(({ label }) => label))];
      // Routes without a budget are `budget-missing`.
      const unbounded = breach.how === 'repeats' && breach.rounds === Number.MAX_SAFE_INTEGER;
      if (unbounded || labels.some((label) => unreliable.has(label))) return [];
      return { ...explain(model, rule, breach), labels, ...placesOf(workflow, rule, breach) };
    });
  });
}

/** A rule that one of these problems shows to be miswritten is likely to be unproven for that reason alone. */
export function followsFromRuleFault(problems: readonly Problem[]): (problem: Problem) => boolean {
  const faults = problems.filter(({ code }) => code !== 'rule-unproven' && code !== 'rule-duplicate');
  const blamed = new Set(faults.map(({ at }) => at.call));
  return ({ code, at, related = { at } }) =>
    code === 'rule-unproven' && [at, related.at].some(({ call }) => !isDeclaredNode(call) && blamed.has(call));
}

function causesOf(breach: Breach): ManifestNode[] {
  switch (breach.how) {
    case 'bypassed':
      return breach.skipped;
    case 'follows':
      return breach.route ? [breach.earlier, breach.route.gate] : [breach.earlier];
    case 'repeats':
      return breach.routes.map(({ gate }) => gate);
  }
}

/** A config's rule is sound in other workflows, so there the guarded node is blamed. */
function placesOf(workflow: Lowered, { source }: LoweredRule, breach: Breach): Pick<Problem, 'at' | 'related'> {
  const node = atNode(workflow, breach.node.label);
  if (source.origin === 'config') return { at: node, related: { at: atRule(source), message: 'guarded by this rule' } };
  const [near] = breach.how === 'bypassed' ? breach.skipped : [];
  const related = near
    ? { at: atNode(workflow, near.label, conditionOption(near)), message: 'lets the run go past' }
    : { at: node, message: 'can start against the rule' };
  return { at: atRule(source, breach.how === 'repeats' ? 'rounds' : 'guards'), related };
}

function explain(model: Model, rule: LoweredRule, breach: Breach): Wording {
  const { label } = breach.node;
  if (breach.how === 'repeats') return say.ruleRepeats(rule, breach, rule.source.rounds ?? 0);
  if (breach.how === 'follows') return say.ruleFollows(rule, breach, pathBetween(model, breach.earlier.label, label));
  const via = breach.skipped[0]?.label ?? label;
  const path = [...pathTo(model, via), ...pathBetween(model, via, label).slice(1)];
  const others = prerequisitesOf(model, rule)
    .filter((node) => node !== breach.node)
    .map((node) => ({ label: node.label, follows: model.graph.isUpstream(label, node.label) }));
  const elsewhere = others.findLast(({ follows }) => !follows) ?? others[0];
  return say.ruleBypassed(rule, breach, { path, wanted: rule.source.earlier ?? rule.source.gate, elsewhere });
}
