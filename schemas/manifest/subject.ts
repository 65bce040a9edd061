import { keysOfCondition, splitKey } from './condition.js';
import type { Graph } from './graph.js';
import type { ApprovalNode, Manifest, ManifestNode } from './manifest.js';
import { rulesWith } from './rule-index.js';

// What a manifest says of subjects. A subject is made of names: `input` or a label, perhaps with a dotted path.

/** Whether a node's output is work to be judged, rather than a verdict on earlier work. */
export function isWork({ kind }: ManifestNode): boolean {
  switch (kind) {
    case 'step':
    case 'each':
      return true;
    case 'check':
    case 'approval':
    case 'wait':
    case 'tool':
      return false;
  }
}

/** What is read by an approval's `waiveWhen`, and by the `when` of the rules that it proves. */
export function reasonsFor(
  { manifest, graph }: { manifest: Manifest; graph: Graph<ManifestNode> },
  { label, scope, waiveWhen }: ApprovalNode,
): string[] {
  const proved = rulesWith(manifest, 'provedBy', label);
  const keys = [waiveWhen, ...proved.map(({ when }) => when)].flatMap(keysOfCondition);
  // A rule may read a node beside or after the approval, whose value would be there only by a race.
  return keys.filter((key) => {
    const { source } = splitKey(key);
    return source === 'input' || (source === 'item' && scope !== undefined) || graph.isVisible(source, label);
  });
}

/** Whether whoever is shown the first sees all of the second. */
export function includesPart(whole: string, part: string): boolean {
  return part === whole || part.startsWith(`${whole}.`);
}
