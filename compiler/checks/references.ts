import type { ApprovalNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { referenceUnsuitable, type Unsuitable } from '../diagnostics/catalogue/options.js';
import type { Finding } from '../diagnostics/finding.js';
import { nearest, quote } from '../diagnostics/words.js';
import { atNode, atRule, type Lowered, type LoweredRule, sourceOf } from '../lower/lowered.js';

/** An option that names a node must name one on which it has an effect. */
export function references(workflow: Lowered): Finding[] {
  const approvals = workflow.nodes.filter((node) => node.kind === 'approval');
  return [
    ...approvals.flatMap((gate) => [...about(workflow, gate), ...distinctFrom(workflow, gate)]),
    ...workflow.rules.flatMap((rule) => ruleSelectors(workflow, rule)),
  ];
}

function about(workflow: Lowered, gate: ApprovalNode): Finding[] {
  return upstreamNames(workflow, gate, 'about', (node) => {
    if (node.kind === 'approval') return gate.keepIfUnchanged ? 'not-step' : undefined;
    const hasOutput = node.kind === 'step' && (node.output || sourceOf(workflow, node.label).unread.has('output'));
    return hasOutput ? undefined : 'no-output';
  });
}

function distinctFrom(workflow: Lowered, gate: ApprovalNode): Finding[] {
  return upstreamNames(workflow, gate, 'distinctFrom', (node) =>
    node.kind === 'approval' ? undefined : 'not-approval',
  );
}

function upstreamNames(
  workflow: Lowered,
  gate: ApprovalNode,
  option: 'about' | 'distinctFrom',
  faultOf: (node: ManifestNode) => Unsuitable | undefined,
): Finding[] {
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
function ruleSelectors({ graph, nodes, ambiguous }: Lowered, { id, source }: LoweredRule): Finding[] {
  if (source.origin === 'config') return [];
  return (['guards', 'gate'] as const).flatMap((part) => {
    const name = source[part];
    const suits = (node: ManifestNode): boolean => (node.kind === 'approval') === (part === 'gate');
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
