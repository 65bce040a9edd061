import { Graph } from '../../schemas/manifest/graph.js';
import { isGate } from '../../schemas/manifest/nodes.js';
import type { Problem } from '../diagnostics/problem.js';
import type { Lowered } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';
import { approversMissing } from './approvers-missing.js';
import { approversSuspicious, configApproversSuspicious } from './approvers-suspicious.js';
import { budgetMissing } from './budget-missing.js';
import { budgetStarved } from './budget-starved.js';
import { budgetUnused } from './budget-unused.js';
import { budgetZero } from './budget-zero.js';
import type { Check, Project, ProjectCheck, SemanticCheck } from './check.js';
import { conditionInvalid, configConditionInvalid } from './condition-invalid.js';
import { escalation } from './escalation.js';
import { gateUnanswerable } from './gate-unanswerable.js';
import { irreversibleRework } from './irreversible-rework.js';
import { pathInvalid } from './path-invalid.js';
import { references } from './references.js';
import { configRuleDuplicate, ruleDuplicate } from './rule-duplicate.js';
import { rulePartial } from './rule-partial.js';
import { configRuleUnmatched, ruleUnmatched } from './rule-unmatched.js';
import { ruleUnproven } from './rule-unproven.js';
import { targetSkippable } from './target-skippable.js';
import { canReceive, targets } from './targets.js';
import { waitAmbiguous } from './wait-ambiguous.js';
import { workflowDuplicate } from './workflow-duplicate.js';

/** These ask whether the labels that a workflow names make sense. A node that they blame is `broken` afterwards. */
const STRUCTURAL_CHECKS: readonly Check[] = [targets, references];

/** These ask whether every run of a workflow is sound. Every target that they see is a step upstream of its gate. */
const SEMANTIC_CHECKS: readonly SemanticCheck[] = [
  conditionInvalid,
  pathInvalid,
  waitAmbiguous,
  targetSkippable,
  budgetMissing,
  budgetZero,
  budgetStarved,
  budgetUnused,
  irreversibleRework,
  escalation,
  approversMissing,
  approversSuspicious,
  gateUnanswerable,
  ruleDuplicate,
  ruleUnmatched,
  ruleUnproven,
  rulePartial,
];

const PROJECT_CHECKS: readonly ProjectCheck[] = [
  workflowDuplicate,
  configApproversSuspicious,
  configConditionInvalid,
  configRuleDuplicate,
  configRuleUnmatched,
];

export function checkStructure(lowered: Lowered): { workflow: Lowered; problems: Problem[] } {
  const problems = STRUCTURAL_CHECKS.flatMap((check) => check(lowered));
  if (problems.length === 0 && lowered.broken.size === 0 && lowered.complete) return { workflow: lowered, problems };
  const broken = new Set([...lowered.broken, ...problems.flatMap(({ labels }) => labels.slice(0, 1))]);
  const nodes = lowered.nodes.map((node) => {
    if (!isGate(node)) return node;
    const sound = node.targets.filter((target) => canReceive(lowered, node, target));
    if (sound.length < node.targets.length) broken.add(node.label);
    return { ...node, targets: sound };
  });
  const blamed = new Set(problems.map(({ at }) => at.call));
  const rules = lowered.rules.filter(({ source }) => !blamed.has(source.call));
  return { workflow: { ...lowered, rules, nodes, graph: new Graph(nodes), broken }, problems };
}

export function checkSemantics(workflow: Lowered, analysis: Analysis): Problem[] {
  return SEMANTIC_CHECKS.flatMap((check) => check(workflow, analysis));
}

export function checkProject(project: Project): Problem[] {
  return PROJECT_CHECKS.flatMap((check) => check(project));
}
