import type { ApprovalNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import { hasOutput, isApproval } from '../analysis/kinds.js';
import { referenceUnsuitable, ruleNamesTool, type Unsuitable } from '../diagnostics/catalogue/options.js';
import type { Problem } from '../diagnostics/problem.js';
import { nearest, quote } from '../diagnostics/words.js';
import { atNode, atRule, type Lowered, type LoweredRule, sourceOf } from '../lower/lowered.js';

/** An option that names a node must name one on which it has an effect. */
export function references(workflow: Lowered): Problem[] {
  const approvals = workflow.nodes.filter(isApproval);
  return [
    ...approvals.flatMap((gate) => [...about(workflow, gate), ...distinctFrom(workflow, gate)]),
    ...workflow.rules.flatMap((rule) => [...ruleSelectors(workflow, rule), ...toolsNamed(workflow, rule)]),
  ];
}

function about(workflow: Lowered, gate: ApprovalNode): Problem[] {
  return upstreamNames(workflow, gate, 'about', (node) => {
    if (node.kind === 'tool') return 'tool';
    if (node.scope !== undefined && node.scope !== gate.scope) return 'out-of-scope';
    if (isApproval(node)) return gate.keepIfUnchanged ? 'not-step' : undefined;
    const { unread } = sourceOf(workflow, node.label);
    return hasOutput(node) || unread.has('output') || unread.has('message') ? undefined : 'no-output';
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
  const given = option === 'about' ? ['input', ...(gate.scope === undefined ? [] : ['item'])] : [];
  const judge = (name: string): Unsuitable | undefined => {
    // A kickback leaves these as they were, so a yes that rested on them alone would be kept whatever was redone.
    if (given.includes(name))
      return gate.keepIfUnchanged && name === names[0] && names.every((each) => given.includes(each))
        ? 'not-step'
        : undefined;
    const node = graph.find(name);
    if (!node && option === 'about' && name === 'item') return 'no-item';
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
      .filter((node) => !faultOf(node))
      .map(({ label }) => label);
    if (!gate.keepIfUnchanged) suitable.push(...given);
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
    if (!node || suits(node) || node.kind === 'tool') return [];
    const message = referenceUnsuitable({
      owner: `rule ${quote(id)}`,
      option: part === 'gate' ? 'gate' : 'guarded',
      name: node.label,
      fault: part === 'gate' ? 'not-approval' : 'no-handler',
      suitable: nodes.filter(suits).map(({ label }) => label),
    });
    return { ...message, labels: [], at: atRule(source, part) };
  });
}

/** Such a rule would look as if it covered the tool's calls. A config's rule is sound elsewhere, so there the tool is blamed. */
function toolsNamed(workflow: Lowered, { id, source }: LoweredRule): Problem[] {
  const { graph, ambiguous } = workflow;
  const suits = { earlier: () => true, guards: hasHandler, gate: isApproval };
  return (['earlier', 'guards', 'gate'] as const).flatMap((part) => {
    const name = source[part];
    if (typeof name !== 'string' || ambiguous.has(name) || graph.find(name)?.kind !== 'tool') return [];
    const members = graph
      .members(name)
      .filter(suits[part])
      .map(({ label }) => label);
    const at = source.origin === 'config' ? atNode(workflow, name) : atRule(source, part);
    return { ...ruleNamesTool(id, name, members), labels: [], at };
  });
}
