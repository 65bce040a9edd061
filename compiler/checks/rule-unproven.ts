import { isDeclaredNode } from '../../schemas/declaration/calls.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOption } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { digest } from '../../schemas/values/digest.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { type Cause, causeOf } from '../analysis/causes.js';
import { sourcesOf } from '../analysis/condition-faults.js';
import { labelSeenFrom, pathBetween, pathTo } from '../analysis/paths.js';
import type { Breach } from '../analysis/prover.js';
import { ruleAtEnding, ruleBypassed } from '../diagnostics/catalogue/unproven/bypassed.js';
import type { Group } from '../diagnostics/catalogue/unproven/group.js';
import { ruleFollows, ruleRepeats } from '../diagnostics/catalogue/unproven/history.js';
import { isError } from '../diagnostics/codes.js';
import type { Problem, Wording } from '../diagnostics/problem.js';
import { atNode, atRule, type Lowered, type LoweredRule } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';
import { isSelectable } from './rule-unmatched.js';

interface Fault {
  readonly rule: LoweredRule;
  readonly breach: Breach;
  readonly cause: Cause;
}

/** Breaches that one edit would mend are one problem. */
export function ruleUnproven(workflow: Lowered, analysis: Analysis): Problem[] {
  const { model, proofs, unreliable } = analysis;
  const faults = [...proofs].flatMap(([rule, { breaches }]) => {
    if (rule.mode !== 'prove' || breaches.length === 0 || !isJudgeable(workflow, analysis, rule)) return [];
    return breaches.flatMap((breach): Fault[] => {
      const fault = { rule, breach, cause: causeOf(model, rule, breach) };
      // Routes without a budget are `budget-missing`.
      const unbounded = breach.how === 'repeats' && breach.rounds === Number.MAX_SAFE_INTEGER;
      return unbounded || labelsOf(fault).some((label) => unreliable.has(label)) ? [] : [fault];
    });
  });
  return groupBy(faults, keyOfCause).map((alike) => ({
    ...explain(model, alike),
    labels: [...new Set(alike.flatMap(labelsOf))],
    ...placesOf(workflow, alike[0]),
  }));
}

/** Whether what the prover says of a rule rests on nothing that is already reported as miswritten. */
export function isJudgeable(workflow: Lowered, { unreliable }: Analysis, { when }: LoweredRule): boolean {
  return isSelectable(workflow) && !(when && sourcesOf(when).some((source) => unreliable.has(source)));
}

/** A rule that one of these errors shows to be miswritten is likely to be unproven for that reason alone. */
export function followsFromRuleFault(problems: readonly Problem[]): (problem: Problem) => boolean {
  const faults = problems.filter(isError).filter(({ code }) => code !== 'rule-unproven' && code !== 'rule-duplicate');
  const blamed = new Set(faults.map(({ at }) => at.call));
  return ({ code, at, related = { at } }) =>
    (code === 'rule-unproven' || code === 'rule-partial') &&
    [at, related.at].some(({ call }) => !isDeclaredNode(call) && blamed.has(call));
}

/** One condition can break several rules, and the same edit mends all those that apply to the same runs. */
function keyOfCause({ rule, cause }: Fault): string {
  const scope = cause.kind === 'condition' ? rule.when : rule.id;
  return digest([cause.kind, cause.nodes.map(({ label }) => label), scope]);
}

function labelsOf({ breach, cause }: Fault): string[] {
  return [breach.node, ...involvedIn(breach), ...(cause.kind === 'weak' ? cause.nodes : [])].map(({ label }) => label);
}

function involvedIn(breach: Breach): ManifestNode[] {
  switch (breach.how) {
    case 'ends':
      return [];
    case 'bypassed':
      return breach.skipped;
    case 'follows':
      return breach.route ? [breach.earlier, breach.route.gate] : [breach.earlier];
    case 'repeats':
      return breach.routes.map(({ gate }) => gate);
  }
}

/** A config's rule is sound in other workflows, so there the guarded node is blamed. */
function placesOf(workflow: Lowered, { rule: { source }, breach, cause }: Fault): Pick<Problem, 'at' | 'related'> {
  const node = atNode(workflow, breach.node.label);
  if (source.origin === 'config') return { at: node, related: { at: atRule(source), message: 'guarded by this rule' } };
  const at = atRule(source, breach.how === 'repeats' ? 'rounds' : 'guards');
  if (cause.kind === 'condition') {
    const [near] = cause.nodes;
    return {
      at,
      related: { at: atNode(workflow, near.label, conditionOption(near)), message: 'lets the run go past' },
    };
  }
  if (cause.kind === 'empty')
    return { at, related: { at: atNode(workflow, cause.nodes[0].label, 'over'), message: 'can be empty' } };
  if (cause.kind === 'weak')
    return { at, related: { at: atNode(workflow, cause.nodes[0].label), message: 'asks for less than the rule' } };
  return { at, related: { at: node, message: 'can start against the rule' } };
}

function explain(model: Model, alike: readonly [Fault, ...Fault[]]): Wording {
  const [{ rule, breach, cause }, ...rest] = alike;
  const { label } = breach.node;
  const guarded = [...new Set(alike.map((fault) => fault.breach.node.label))];
  const earliest = guarded.filter((one) => !guarded.some((other) => model.graph.isUpstream(other, one)));
  const group: Group = {
    graph: model.graph,
    rule,
    guarded,
    earliest,
    waiters: (other) => [...new Set(earliest.map((one) => labelSeenFrom(model.graph, other, model.graph.get(one))))],
    others: rest.map((fault) => ({ rule: fault.rule.id, label: fault.breach.node.label })),
  };
  switch (breach.how) {
    case 'ends':
      return ruleAtEnding(group, breach);
    case 'repeats':
      return ruleRepeats(group, breach, rule.source.rounds ?? 0);
    case 'follows':
      return ruleFollows(group, breach, pathBetween(model, breach.earlier.label, label));
    case 'bypassed': {
      const near =
        breach.skipped[0] ?? (['weak', 'inside', 'outside'].includes(cause.kind) ? cause.nodes[0] : undefined);
      const via = near && model.graph.isUpstream(near.label, label) ? near.label : label;
      const path = [...pathTo(model, via), ...pathBetween(model, via, label).slice(1)];
      return ruleBypassed(group, breach, { path, cause, wanted: rule.source.earlier ?? rule.source.gate });
    }
  }
}
