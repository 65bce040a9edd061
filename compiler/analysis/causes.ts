import type { ApprovalNode, ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import { type Shortfall, shortfalls, strengthAskedBy, strengthOf } from '../../schemas/manifest/strength.js';
import type { Model } from '../../schemas/solver/model.js';
import { type Absence, absenceOf } from './items.js';
import { countsFor, gatesNamedBy, prerequisitesOf } from './prerequisites.js';
import type { Breach } from './prover.js';

/** What to edit so that a breach goes away. Breaches with the same kind and nodes are mended together. */
export type Cause =
  /** A node would meet the rule, but need not pass. */
  | Absence
  /** The node would meet the rule, but is inside a scope that the guarded one is not in. */
  | { kind: 'inside'; nodes: [ManifestNode] }
  /** The approval would meet the rule, but is outside the tool that the guarded node is in. */
  | { kind: 'outside'; nodes: [ManifestNode] }
  /** The guarded node is a `finally` step for other endings than `passed`. */
  | { kind: 'ending'; nodes: [ManifestNode] }
  /** The approval is upstream, but asks for less than the rule does. */
  | { kind: 'weak'; nodes: [ApprovalNode]; shortfalls: Shortfall[] }
  /** The nodes would meet the rule if the guarded one waited for them. Some of them wait for it, or none does. */
  | { kind: 'after' | 'beside'; nodes: ManifestNode[] }
  /** The rule needs every node of a kind, and the guarded node is one of them. */
  | { kind: 'itself'; nodes: [ManifestNode] }
  /** No node would meet the rule. */
  | { kind: 'missing'; nodes: [] }
  /** The nodes whose start forbids the guarded one, or whose noes repeat it. */
  | { kind: 'history'; nodes: ManifestNode[] };

export function causeOf(model: Model, rule: ManifestRule, breach: Breach): Cause {
  switch (breach.how) {
    case 'bypassed':
      return causeOfBypass(model, rule, breach);
    case 'follows':
      return { kind: 'history', nodes: [breach.earlier, ...(breach.route ? [breach.route.gate] : [])] };
    case 'ends':
      return { kind: 'ending', nodes: [breach.node] };
    case 'repeats':
      return { kind: 'history', nodes: breach.routes.map(({ gate }) => gate) };
  }
}

function causeOfBypass(model: Model, rule: ManifestRule, breach: Extract<Breach, { how: 'bypassed' }>): Cause {
  const { graph } = model;
  const { node, skipped, absent } = breach;
  const follows = ({ label }: ManifestNode): boolean => graph.isUpstream(node.label, label);
  const misplaced = (nodes: ManifestNode[]): Cause => ({ kind: nodes.some(follows) ? 'after' : 'beside', nodes });
  if (absent.includes(node)) return { kind: 'itself', nodes: [node] };
  const inCall = absent.find(({ label, scope }) => graph.isInTool(label) && scope !== node.scope);
  if (inCall) return { kind: 'inside', nodes: [inCall] };
  if (absent.length > 0) return misplaced(absent);
  const [near] = skipped;
  if (near) return absenceOf(model, near, breach.scenario);
  const others = prerequisitesOf(model, rule).nodes.filter((other) => other !== node);
  const inside = others.findLast(({ scope }) => scope !== undefined && scope !== node.scope);
  const needsOwnYes = rule.kind === 'requireHumanBefore' && graph.isInTool(node.label);
  const reachable = others.filter(({ scope }) => scope === node.scope || (scope === undefined && !needsOwnYes));
  const elsewhere = reachable.findLast((other) => !follows(other));
  if (elsewhere) return misplaced([elsewhere]);
  const weak = weakApproval(graph, rule, node);
  if (weak) return weak;
  if (needsOwnYes && !reachable[0]) {
    const outside = others.findLast(({ label }) => graph.isVisible(label, node.label));
    return outside ? { kind: 'outside', nodes: [outside] } : { kind: 'missing', nodes: [] };
  }
  if (inside && !needsOwnYes) return { kind: 'inside', nodes: [inside] };
  return reachable[0] ? misplaced([reachable[0]]) : { kind: 'missing', nodes: [] };
}

/** Of the approvals upstream, the one that falls short in the fewest ways, and of those the nearest. */
function weakApproval(graph: Model['graph'], rule: ManifestRule, node: ManifestNode): Cause | undefined {
  if (rule.kind !== 'requireHumanBefore') return undefined;
  return gatesNamedBy(graph, rule)
    .filter((gate) => countsFor(graph, rule, gate, node))
    .reverse()
    .map((gate): Extract<Cause, { kind: 'weak' }> => {
      return { kind: 'weak', nodes: [gate], shortfalls: shortfalls(strengthOf(gate), strengthAskedBy(rule)) };
    })
    .sort((left, right) => left.shortfalls.length - right.shortfalls.length)[0];
}
