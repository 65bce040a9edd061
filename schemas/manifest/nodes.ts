import { type Condition, evaluate, type ReadSource } from './condition.js';
import type { Graph } from './graph.js';
import type { EachNode, Ending, GateNode, HandledNode, ManifestNode, ScopeNode } from './manifest.js';
import type { DeclaredApprovers } from './people.js';

// What each kind of node is. Every function here has a case for every kind, so a new kind does not compile until it
// has been given its meaning. Other code asks these, or switches over all kinds itself; it never tests by negation.

export type NodeKind = ManifestNode['kind'];

/** Whether the node's work is done by a handler. */
export function hasHandler(node: ManifestNode): node is HandledNode {
  switch (node.kind) {
    case 'step':
    case 'check':
      return true;
    case 'approval':
    case 'wait':
    case 'each':
    case 'tool':
      return false;
  }
}

/** Whether the node says yes or no. */
export function isGate(node: ManifestNode): node is GateNode {
  switch (node.kind) {
    case 'check':
    case 'approval':
      return true;
    case 'step':
    case 'wait':
    case 'each':
    case 'tool':
      return false;
  }
}

/** Whether other nodes run inside it, once for each item. */
export function isScope(node: ManifestNode): node is ScopeNode {
  switch (node.kind) {
    case 'each':
    case 'tool':
      return true;
    case 'step':
    case 'check':
    case 'approval':
    case 'wait':
      return false;
  }
}

/** The node that decides whether this one runs at all: its scope, or for a tool its caller. */
export function holderOf(node: ManifestNode): string | undefined {
  return node.kind === 'tool' ? node.caller : node.scope;
}

/** How many items a scope can have at once. */
export function mostItemsOf(node: ManifestNode): number {
  if (!isScope(node)) return 0;
  return node.kind === 'each' ? node.maxItems : node.maxCalls;
}

/** The `each` whose results this one is `over`. If that is skipped, so is this. */
export function earlierEachOf(graph: Graph<ManifestNode>, node: ManifestNode): EachNode | undefined {
  const source = node.kind === 'each' && typeof node.over === 'string' ? graph.find(node.over) : undefined;
  return source?.kind === 'each' && graph.isUpstream(source.label, node.label) ? source : undefined;
}

/** Whether a no at this node can be an ordinary end, of the run or of its item. */
export function canDecline(node: ManifestNode): boolean {
  return isGate(node) && (node.final === 'decline' || node.onExhausted === 'decline');
}

/** The kickbacks that a step may receive, or that a gate may send. */
export function budgetOf(node: ManifestNode): number | undefined {
  return hasHandler(node) || isGate(node) ? node.maxKickbacks : undefined;
}

export function hasUndo(node: ManifestNode | undefined): boolean {
  return node?.kind === 'step' && node.undo === true;
}

/** For a `finally` step, the endings that it is for. */
export function endingsOf(node: ManifestNode): readonly Ending[] | undefined {
  return node.kind === 'step' ? node.on : undefined;
}

/** Where a no at this node may go. */
export function targetsOfNode(node: ManifestNode): readonly string[] {
  return isGate(node) ? node.targets : [];
}

export function isIrreversible(node: ManifestNode | undefined): boolean {
  return node?.kind === 'step' && node.irreversible === true;
}

export function retriesOf(node: ManifestNode): number {
  return hasHandler(node) ? (node.retries ?? 0) : 0;
}

/** The condition that decides whether the node is skipped or waived. */
export function conditionOf(node: ManifestNode): Condition | undefined {
  switch (node.kind) {
    case 'step':
    case 'check':
    case 'wait':
    case 'each':
      return node.when;
    case 'approval':
      return node.waiveWhen;
    case 'tool':
      return undefined;
  }
}

/** The option that holds the node's condition. `when` lets it start if it is true, and `waiveWhen` unless it is. */
export function conditionOption({ kind }: ManifestNode): 'when' | 'waiveWhen' {
  return ({ step: 'when', check: 'when', approval: 'waiveWhen', wait: 'when', each: 'when', tool: 'when' } as const)[
    kind
  ];
}

/** A missing value fails safe: an approval is asked, and any other node is skipped. */
export function isSkipped(node: ManifestNode, read: ReadSource): boolean {
  const condition = conditionOf(node);
  if (condition === undefined) return false;
  const holds = evaluate(condition, read) === true;
  return conditionOption(node) === 'when' ? !holds : holds;
}

/** Who answers the questions that the node itself asks. A rule's hold has the rule's approvers. */
export function approversOf(node: ManifestNode): DeclaredApprovers {
  switch (node.kind) {
    case 'step':
      return node.suspend?.approvers;
    case 'check':
    case 'approval':
      return node.approvers;
    case 'wait':
    case 'each':
    case 'tool':
      return undefined;
  }
}
