import { clausesOf, splitKey } from '../../../schemas/manifest/condition.js';
import type { ManifestRule } from '../../../schemas/manifest/manifest.js';
import { approversKey, resolveApprovers } from '../../../schemas/manifest/people.js';
import { describeRule, nameRules } from '../../../schemas/manifest/rule-text.js';
import { holdTermsOf } from '../../../schemas/manifest/strength.js';
import { same } from '../../../schemas/values/json.js';
import { readValue } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';
import { aboutOf } from '../views/subject.js';
import { openRequest } from './asking.js';
import type { Turn } from './turn.js';

/**
 * Asks for a yes to the rules that a node would break, unless they all have one. Says whether it asked.
 * A request has one quorum and one bar, so rules that differ in those are asked about one after another.
 */
export function hold(turn: Turn, node: NodeState, broken: readonly ManifestRule[]): boolean {
  const { state } = turn;
  const { label, current } = node;
  const unauthorised = broken.filter(({ id }) => !current.grants?.has(id));
  const [first] = unauthorised;
  if (first === undefined) return false;
  const { quorum, excludeStarter } = holdTermsOf(first);
  const starter = state.started.by;
  const rules = unauthorised
    .filter((rule) => same(sharingKey(rule), sharingKey(first)))
    .map((rule) => {
      const approvers = resolveApprovers(holdTermsOf(rule).approvers, starter);
      return { id: rule.id, description: describeRule(rule, label), ...(approvers && { approvers }) };
    });
  openRequest(turn, node, {
    kind: 'hold',
    question: `Let "${label}" start although it breaks ${nameRules(rules)}?`,
    about: [...new Set([...aboutOf(state, node), ...sourcesOf(state, node, broken)])],
    approvers: rules.every(({ approvers }) => approvers)
      ? [...new Set(rules.flatMap(({ approvers = [] }) => approvers))]
      : undefined,
    quorum: quorum > 1 ? quorum : undefined,
    barred: excludeStarter && starter !== undefined ? [starter] : undefined,
    rules,
  });
  return true;
}

/** Equal for rules that can share a request. With a quorum or a bar, its people must be enough for each of its rules. */
function sharingKey(rule: ManifestRule): unknown {
  const { approvers, quorum, excludeStarter } = holdTermsOf(rule);
  return quorum > 1 || excludeStarter ? { quorum, excludeStarter, approvers: approversKey(approvers) } : null;
}

/** What made these rules apply, such as an amount. Whoever is asked to set them aside must see it. */
function sourcesOf(state: RunState, node: NodeState, rules: readonly ManifestRule[]): string[] {
  const keys = rules.flatMap(({ when = [] }) => clausesOf(when).flatMap((clause) => Object.keys(clause)));
  return keys.map((key) => splitKey(key).source).filter((source) => readValue(state, node, source) !== undefined);
}
