import type { Selector } from '../../schemas/declaration/options.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { isIrreversible } from '../../schemas/manifest/nodes.js';
import { remembered } from '../../schemas/values/remembered.js';

/** The nodes that a selector picks, in the order of the file. */
export type Select = (selector: Selector) => readonly ManifestNode[];

/** An index, so that a rule costs as much as it selects, however large the workflow is. */
export function selectFrom(nodes: readonly ManifestNode[]): Select {
  const byLabel = new Map(nodes.map((node) => [node.label, [node]]));
  const byTag = new Map<string, ManifestNode[]>();
  for (const node of nodes) for (const tag of new Set(node.tags)) remembered(byTag, tag, () => []).push(node);
  const irreversible = nodes.filter(isIrreversible);
  return (selector) => {
    if (typeof selector === 'string') return byLabel.get(selector) ?? [];
    return 'tag' in selector ? (byTag.get(selector.tag) ?? []) : irreversible;
  };
}

/** How a selector is written in a rule's default id. No label has a colon. */
export function selectorId(selector: Selector): string {
  if (typeof selector === 'string') return selector;
  return 'tag' in selector ? `tag:${selector.tag}` : 'irreversible:true';
}
