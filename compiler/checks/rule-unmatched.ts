import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import { remembered } from '../../schemas/values/remembered.js';
import { isApproval } from '../analysis/kinds.js';
import * as say from '../diagnostics/catalogue/rules.js';
import { type Problem, within } from '../diagnostics/problem.js';
import { atRule, type Lowered, type RuleSource, usesOfRules } from '../lower/lowered.js';
import type { Project } from './check.js';

interface SelectorPart {
  readonly part: 'earlier' | 'guards' | 'gate';
  readonly noun: string;
  suits(node: ManifestNode): boolean;
}

const SELECTORS: readonly SelectorPart[] = [
  { part: 'earlier', noun: 'node', suits: () => true },
  { part: 'guards', noun: 'step or check', suits: hasHandler },
  { part: 'gate', noun: 'approval', suits: isApproval },
];

export function ruleUnmatched(workflow: Lowered): Problem[] {
  const unmatched = unmatchedIn([workflow]);
  return workflow.rules.flatMap(({ source }) => (source.origin === 'workflow' ? unmatched(source) : []));
}

export function configRuleUnmatched({ workflows, configRules, complete }: Project): Problem[] {
  if (!complete) return [];
  const uses = usesOfRules(workflows);
  return configRules.flatMap((source) => unmatchedIn(uses.get(source)?.map(({ workflow }) => workflow) ?? [])(source));
}

/** Whether every label, tag and `irreversible` of a workflow could be read, so that a selector's result can be trusted. */
export function isSelectable({ hasAllNodes, ambiguous, broken, sources }: Lowered): boolean {
  const isUnread = (label: string): boolean =>
    ['tags', 'irreversible'].some((option) => sources.get(label)?.unread.has(option));
  return hasAllNodes && ambiguous.size === 0 && ![...broken].some(isUnread);
}

function unmatchedIn(workflows: readonly Lowered[]): (rule: RuleSource) => Problem[] {
  if (!workflows.every(isSelectable)) return () => [];
  const names = new Map<string, string[]>();
  const namesFor = ({ part, suits }: SelectorPart, isLabel: boolean): string[] =>
    remembered(names, `${part} ${isLabel}`, () => {
      const suitable = workflows.flatMap(({ nodes }) => nodes.filter(suits));
      return [...new Set(suitable.flatMap(({ label, tags = [] }) => (isLabel ? label : tags)))];
    });
  const problemsOf = (rule: RuleSource, selectorPart: SelectorPart): Problem[] => {
    const { part, noun, suits } = selectorPart;
    const selector = rule[part];
    if (selector === undefined) return [];
    // A workflow's own rule that names a node of the wrong kind, and any rule that names a tool, already has an `option-invalid`.
    const anyKind = rule.origin === 'workflow' && typeof selector === 'string';
    const matches = (node: ManifestNode): boolean => anyKind || node.kind === 'tool' || suits(node);
    if (workflows.some(({ select }) => select(selector).some(matches))) return [];
    const known = namesFor(selectorPart, typeof selector === 'string');
    const scope = rule.origin === 'workflow' ? 'workflow' : 'project';
    const at =
      typeof selector === 'object' && 'tag' in selector ? within(atRule(rule, part), 'tag') : atRule(rule, part);
    return [{ ...say.ruleUnmatched({ rule: rule.title, selector, noun, scope, known }), labels: [], at }];
  };
  return (rule) => SELECTORS.flatMap((part) => problemsOf(rule, part));
}
