import type { Selector } from '../../schemas/declaration/options.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { isIrreversible } from '../../schemas/manifest/nodes.js';

export function selects(selector: Selector, node: ManifestNode): boolean {
  if (typeof selector === 'string') return node.label === selector;
  return 'tag' in selector ? (node.tags?.includes(selector.tag) ?? false) : isIrreversible(node);
}

/** How a selector is written in a rule's default id. No label has a colon. */
export function selectorId(selector: Selector): string {
  if (typeof selector === 'string') return selector;
  return 'tag' in selector ? `tag:${selector.tag}` : 'irreversible:true';
}
