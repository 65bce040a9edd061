import type { ApprovalNode, ManifestNode, StepNode } from '../../schemas/manifest/manifest.js';
import { endingsOf, type NodeKind } from '../../schemas/manifest/nodes.js';

// What the compiler asks about a kind of node, beyond schemas/manifest/nodes.ts. A new kind must be given each answer.

const IS_TARGET: Record<NodeKind, boolean> = {
  step: true,
  check: false,
  approval: false,
  wait: false,
  each: false,
  tool: false,
};
const IS_APPROVAL: Record<NodeKind, boolean> = {
  step: false,
  check: false,
  approval: true,
  wait: false,
  each: false,
  tool: false,
};

/** Whether a no can be sent to this node. */
export function canBeTarget(node: ManifestNode | undefined): node is StepNode {
  return node !== undefined && IS_TARGET[node.kind] && !endingsOf(node);
}

/** Whether passing this node takes a person's yes. */
export function isApproval(node: ManifestNode): node is ApprovalNode {
  return IS_APPROVAL[node.kind];
}

/** Whether the node gives a value that a condition can read and a subject can show. */
export function hasOutput(node: ManifestNode): boolean {
  switch (node.kind) {
    case 'step':
      return node.output !== undefined;
    case 'check':
    case 'tool':
      return false;
    case 'wait':
      return node.message !== undefined;
    case 'approval':
    case 'each':
      return true;
  }
}
