import { stringify } from 'safe-stable-stringify';
import { essenceOf, relabelled } from '../manifest/field.js';
import { fieldsOfNode, fieldsOfRule } from '../manifest/fields.js';
import { Graph } from '../manifest/graph.js';
import type { Manifest, ManifestNode } from '../manifest/manifest.js';

/**
 * The new label of each node that has gone, if a new node takes its place. The two are then compared like any node, so
 * a new label neither counts as weaker nor hides what is.
 */
export function findRenames(before: Manifest, after: Manifest): Map<string, string> {
  const [was, is] = [before, after].map(({ nodes }) => new Set(nodes.map(({ label }) => label)));
  const unclaimed = new Set(after.nodes.filter(({ label }) => !was?.has(label)));
  const byLikeness = new Map<string, ManifestNode[]>();
  for (const node of [...unclaimed].reverse()) {
    for (const likeness of likenessesOf(node)) {
      const alike = byLikeness.get(likeness) ?? [];
      byLikeness.set(likeness, alike);
      alike.push(node);
    }
  }
  const renames = new Map<string, string>();
  const labelOf = (label: string): string => renames.get(label) ?? label;
  for (const old of new Graph(before.nodes).sorted.filter(({ label }) => !is?.has(label))) {
    for (const likeness of likenessesOf(relabelled(old, fieldsOfNode(old), labelOf))) {
      const alike = byLikeness.get(likeness) ?? [];
      let node = alike.pop();
      while (node && !unclaimed.delete(node)) node = alike.pop();
      if (!node) continue;
      renames.set(old.label, node.label);
      break;
    }
  }
  return renames;
}

/** Ways in which a node can be recognised under another label, the surest first. */
function likenessesOf(node: ManifestNode): string[] {
  const { label: _label, needs, ...options } = essenceOf(node, fieldsOfNode(node));
  const likenesses = (...others: object[]): string[] =>
    [{ needs, options }, ...others, { needs }, { options }].map((each) => stringify([node.kind, each]));
  switch (node.kind) {
    case 'step':
      return node.irreversible ? likenesses({ irreversible: true }) : likenesses();
    case 'approval':
      return likenesses({ question: node.question });
    case 'wait':
    case 'each':
    case 'tool':
      return likenesses();
    // Its label is all that says what it checks.
    case 'check':
      return [];
  }
}

/** A manifest with other labels, in all that a comparison reads. */
export function renamed(manifest: Manifest, renames: ReadonlyMap<string, string>): Manifest {
  if (renames.size === 0) return manifest;
  const labelOf = (label: string): string => renames.get(label) ?? label;
  return {
    ...manifest,
    nodes: manifest.nodes.map((node) => relabelled(node, fieldsOfNode(node), labelOf)),
    rules: manifest.rules.map((rule) => relabelled(rule, fieldsOfRule(rule), labelOf)),
  };
}
