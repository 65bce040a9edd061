import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import * as say from '../diagnostics/catalogue/rules.js';
import { type Finding, within } from '../diagnostics/finding.js';
import { atRule, type Lowered, type RuleSource } from '../lower/lowered.js';
import { selects } from '../lower/rules.js';
import type { Project } from './check.js';

const SELECTORS = [
  { part: 'earlier', noun: 'node', suits: () => true },
  { part: 'guards', noun: 'step or check', suits: (node: ManifestNode) => node.kind !== 'approval' },
  { part: 'gate', noun: 'approval', suits: (node: ManifestNode) => node.kind === 'approval' },
] as const;

export function ruleUnmatched(workflow: Lowered): Finding[] {
  return workflow.rules.flatMap(({ source }) => (source.origin === 'workflow' ? unmatched(source, [workflow]) : []));
}

export function configRuleUnmatched({ workflows, configRules, complete }: Project): Finding[] {
  if (!complete) return [];
  return configRules.flatMap((source) =>
    unmatched(
      source,
      workflows.filter(({ rules }) => rules.some((rule) => rule.source === source)),
    ),
  );
}

/** Whether every label and tag of a workflow could be read, so that a selector's result can be trusted. */
export function isSelectable({ hasAllNodes, ambiguous, broken, sources }: Lowered): boolean {
  return hasAllNodes && ambiguous.size === 0 && ![...broken].some((label) => sources.get(label)?.unread.has('tags'));
}

function unmatched(rule: RuleSource, workflows: readonly Lowered[]): Finding[] {
  if (!workflows.every(isSelectable)) return [];
  return SELECTORS.flatMap(({ part, noun, suits }) => {
    const selector = rule[part];
    if (selector === undefined) return [];
    // A workflow's own rule that names a node of the wrong kind already has an `option-invalid`.
    const anyKind = rule.origin === 'workflow' && typeof selector === 'string';
    const matches = (node: ManifestNode): boolean => selects(selector, node) && (anyKind || suits(node));
    if (workflows.some(({ nodes }) => nodes.some(matches))) return [];
    const suitable = workflows.flatMap(({ nodes }) => nodes.filter(suits));
    const known = suitable.flatMap(({ label, tags = [] }) => (typeof selector === 'string' ? label : tags));
    const scope = rule.origin === 'workflow' ? 'workflow' : 'project';
    return {
      ...say.ruleUnmatched({ rule: rule.title, selector, noun, scope, known: [...new Set(known)] }),
      labels: [],
      at: typeof selector === 'string' ? atRule(rule, part) : within(atRule(rule, part), 'tag'),
    };
  });
}
