import type { ApprovalNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import { hasOutput, isApproval } from '../analysis/kinds.js';
import { referenceUnsuitable, type Unsuitable } from '../diagnostics/catalogue/options.js';
import type { Problem } from '../diagnostics/problem.js';
import { nearest, quote } from '../diagnostics/words.js';
import { atNode, atRule, type Lowered, type LoweredRule, sourceOf } from '../lower/lowered.js';

/** An option that names a node must name one on which it has an effect. */
export function references(workflow: Lowered): Problem[] {
  const approvals = workflow.nodes.filter(isApproval);
  return [
    ...approvals.flatMap((gate) => [...about(workflow, gate), ...distinctFrom(workflow, gate)]),
    ...workflow.rules.flatMap((rule) => ruleSelectors(workflow, rule)),
  ];
}

function about(workflow: Lowered, gate: ApprovalNode): Problem[] {
  return upstreamNames(workflow, gate, 'about', (node) => {
    if (isApproval(node)) return gate.keepIfUnchanged ? 'not-step' : undefined;
    return hasOutput(node) || sourceOf(workflow, node.label).unread.has('output') ? undefined : 'no-output';
  });
}

function distinctFrom(workflow: Lowered, gate: ApprovalNode): Problem[] {
  return upstreamNames(workflow, gate, 'distinctFrom', (node) => (isApproval(node) ? undefined : 'not-approval'));
}

function upstreamNames(
  workflow: Lowered,
  gate: ApprovalNode,
  option: 'about' | 'distinctFrom',
  faultOf: (node: ManifestNode) => Unsuitable | undefined,
): Problem[] {
  const { graph, unordered, ambiguous, hasAllNodes } = workflow;
  const names = gate[option] ?? [];
  const judge = (name: string): Unsuitable | undefined => {
    // The input never changes, so a yes that rested on it alone would be kept whatever was redone.
    if (option === 'about' && name === 'input')
      return gate.keepIfUnchanged && names.length === 1 ? 'not-step' : undefined;
    const node = graph.find(name);
    if (!node) return hasAllNodes ? 'unknown' : undefined;
    if (ambiguous.has(name)) return undefined;
    return (
      faultOf(node) ?? (graph.isUpstream(name, gate.label) || unordered.has(gate.label) ? undefined : 'not-upstream')
    );
  };
  return names.flatMap((name, index) => {
    const fault = judge(name);
    if (!fault) return [];
    const suitable = graph
      .ancestors(gate.label)
      .reverse()
      .flatMap((node) => (faultOf(node) ? [] : node.label));
    if (option === 'about' && !gate.keepIfUnchanged) suitable.push('input');
    const meant = fault === 'unknown' ? nearest(name, suitable) : undefined;
    const message = referenceUnsuitable({
      owner: `approval ${quote(gate.label)}`,
      option,
      name,
      fault,
      meant,
      suitable,
    });
    return { ...message, labels: [gate.label, name], at: atNode(workflow, gate.label, option, index) };
  });
}

/** A config's rule meets many workflows, in which one label may be different kinds of node. It is not blamed here. */
function ruleSelectors({ graph, nodes, ambiguous }: Lowered, { id, source }: LoweredRule): Problem[] {
  if (source.origin === 'config') return [];
  return (['guards', 'gate'] as const).flatMap((part) => {
    const name = source[part];
    const suits: (node: ManifestNode) => boolean = part === 'gate' ? isApproval : hasHandler;
    const node = typeof name === 'string' && !ambiguous.has(name) ? graph.find(name) : undefined;
    if (!node || suits(node)) return [];
    const message = referenceUnsuitable({
      owner: `rule ${quote(id)}`,
      option: part === 'gate' ? 'gate' : 'guarded',
      name: node.label,
      fault: part === 'gate' ? 'not-approval' : 'approval',
      suitable: nodes.filter(suits).map(({ label }) => label),
    });
    return { ...message, labels: [], at: atRule(source, part) };
  });
}
