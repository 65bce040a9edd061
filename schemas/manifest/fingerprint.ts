import { digest } from '../values/digest.js';
import type { Manifest, ManifestNode, ManifestRule } from './manifest.js';
import { approversKey } from './people.js';

/**
 * Covers what decides how a run moves. It starts from every field and removes wording, schemas and derived facts,
 * so a new option counts by default. Of all lists, only the order of `targets` has a meaning.
 */
export function fingerprintOf(workflow: Omit<Manifest, 'fingerprint'>): string {
  return digest({
    name: workflow.name,
    maxKickbacks: workflow.budgets.workflow ?? undefined,
    nodes: Object.fromEntries(workflow.nodes.map((node) => [node.label, nodeEssence(node)])),
    rules: Object.fromEntries(workflow.rules.map((rule) => [rule.id, ruleEssence(rule)])),
  });
}

function nodeEssence(node: ManifestNode): object {
  const essence = {
    ...node,
    description: undefined,
    maxRounds: undefined,
    needs: set(node.needs),
    tags: set(node.tags),
  };
  switch (node.kind) {
    case 'check':
      return { ...essence, approvers: approversKey(node.approvers) };
    case 'step': {
      const { suspend } = node;
      const asking = suspend && { approvers: approversKey(suspend.approvers), timeoutMs: suspend.timeoutMs };
      return { ...essence, output: undefined, suspend: asking };
    }
    case 'approval':
      return {
        ...essence,
        question: undefined,
        form: undefined,
        parsedForm: undefined,
        about: set(node.about),
        approvers: approversKey(node.approvers),
        distinctFrom: set(node.distinctFrom),
        escalate: node.escalate && { ...node.escalate, to: approversKey(node.escalate.to) },
      };
  }
}

function ruleEssence(rule: ManifestRule): object {
  return {
    ...rule,
    description: undefined,
    status: undefined,
    provedBy: undefined,
    approvers: approversKey(rule.approvers),
    guards: set(rule.guards),
    earlier: 'earlier' in rule ? set(rule.earlier) : undefined,
    gates: 'gates' in rule ? set(rule.gates) : undefined,
  };
}

function set(items: readonly string[] | undefined): string[] | undefined {
  return items && [...new Set(items)].sort();
}
