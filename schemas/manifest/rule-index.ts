import { remembered } from '../values/remembered.js';
import type { Manifest, ManifestRule } from './manifest.js';

// Asking each of thousands of rules about each node would cost the square of a workflow's size.

type RulesByLabel = Map<string, ManifestRule[]>;

const INDEXES = {
  guards: new WeakMap<readonly ManifestRule[], RulesByLabel>(),
  provedBy: new WeakMap<readonly ManifestRule[], RulesByLabel>(),
};

/** The rules that guard a node, or whose proofs rest on it, in the order of the manifest. */
export function rulesWith(
  { rules }: Pick<Manifest, 'rules'>,
  field: keyof typeof INDEXES,
  label: string,
): readonly ManifestRule[] {
  const index = remembered(INDEXES[field], rules, () => {
    const byLabel: RulesByLabel = new Map();
    for (const rule of rules) for (const each of rule[field]) remembered(byLabel, each, () => []).push(rule);
    return byLabel;
  });
  return index.get(label) ?? [];
}
