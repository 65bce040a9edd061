import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { approversOf, isScope } from '../../schemas/manifest/nodes.js';
import * as say from '../diagnostics/catalogue/approvers.js';
import { keyOf, type Place, type Problem } from '../diagnostics/problem.js';
import { atApprovers, atNode, atRule, type Lowered, sourceOf } from '../lower/lowered.js';

/** Once one node is for certain people, no question of the workflow may be open to anyone by omission. */
export function approversMissing(workflow: Lowered): Problem[] {
  const named = workflow.nodes.find((node) => approversOf(node) !== undefined);
  if (!named) return [];
  const related = { at: atApprovers(workflow, named), message: 'names its approvers' };
  const ofNodes = workflow.nodes.flatMap((node) => {
    const { approvers, unread } = sourceOf(workflow, node.label);
    const at = questionOf(workflow, node);
    if (
      !at ||
      node.kind === 'wait' ||
      isScope(node) ||
      approvers !== undefined ||
      unread.has('approvers') ||
      unread.has('suspend')
    )
      return [];
    return { ...say.approversMissing(node.kind, node.label, named.label), labels: [node.label], at, related };
  });
  // A config's rule is reported for each such workflow that it guards, since the others are sound and still compile.
  const ofRules = workflow.rules.flatMap(({ id, mode, guards, source }) => {
    if (mode !== 'suspend' || guards.length === 0 || (source.approvers ?? source.strength.among) !== undefined)
      return [];
    return { ...say.approversMissing('rule', id, named.label), labels: guards, at: atRule(source, 'mode'), related };
  });
  return [...ofNodes, ...ofRules];
}

/** Where a node declares that it asks a person, if it does. */
function questionOf(workflow: Lowered, node: ManifestNode): Place | undefined {
  switch (node.kind) {
    case 'step':
      return node.suspend && keyOf(atNode(workflow, node.label, 'suspend'));
    case 'check':
      return node.onExhausted === 'ask' ? atNode(workflow, node.label, 'onExhausted') : undefined;
    case 'approval':
      return atNode(workflow, node.label);
    case 'wait':
    case 'each':
    case 'tool':
      return undefined;
  }
}
