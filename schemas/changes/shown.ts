import { keysOfCondition, splitKey } from '../manifest/condition.js';
import type { ManifestNode, ManifestRule } from '../manifest/manifest.js';
import { conditionOf } from '../manifest/nodes.js';
import { isWork, reasonsFor } from '../manifest/subject.js';
import { negate } from '../solver/satisfy.js';
import type { Side, Version, Versions } from '../solver/versions.js';
import type { Claim, Claims } from '../solver/witness.js';

// What the machine's `aboutOf` gives for one run, this gives for all runs at once.

/** One name that a subject can have, and when it has it. */
export interface Shown {
  readonly name: string;
  when(claims: Claims): Claim;
}

/** The rules that can hold a node, and so ask a person about it. */
export function holdsAt({ manifest }: Version, label: string): ManifestRule[] {
  return manifest.rules.filter(
    ({ mode, status, guards }) => mode === 'suspend' && status === 'monitored' && guards.includes(label),
  );
}

/** What a person sees at an approval, or at the hold of another node. */
export function shownAt(versions: Versions, side: Side, node: ManifestNode): Shown[] {
  const version = versions[side];
  const always = (name: string): Shown => ({ name, when: () => true });
  if (node.kind === 'approval' && node.about) return node.about.map(always);
  const sources = holdsAt(version, node.label).flatMap(({ when }) => keysOfCondition(when).map(splitKey));
  const reasons = node.kind === 'approval' ? reasonsFor(version, node) : sources.map(({ source }) => source);
  return [...nearestOutputs(versions, side, node), ...reasons.map(always)];
}

function nearestOutputs(versions: Versions, side: Side, asker: ManifestNode): Shown[] {
  const { graph } = versions[side];
  const outputOf = (node: ManifestNode): 'none' | 'maybe' | 'certain' => {
    const schema = isWork(node) ? versions.schemaOf(side, node.label) : undefined;
    if (!schema) return 'none';
    return conditionOf(node) || versions.shapeOf(side, node.label).optional ? 'maybe' : 'certain';
  };
  /** Each node on the way, with those through which it is reached. */
  const ways = new Map<string, ManifestNode[]>(asker.needs.map((need) => [need, [asker]]));
  const alwaysReached = new Set(asker.needs);
  for (const label of ways.keys()) {
    const node = graph.get(label);
    const output = outputOf(node);
    for (const need of output === 'certain' ? [] : node.needs) {
      ways.set(need, [...(ways.get(need) ?? []), node]);
      if (output === 'none' && alwaysReached.has(label)) alwaysReached.add(need);
    }
  }
  const isReached = (claims: Claims, label: string): Claim => {
    if (alwaysReached.has(label)) return true;
    const isPassed = (node: ManifestNode): Claim =>
      node === asker || {
        all: [isReached(claims, node.label), outputOf(node) === 'none' || negate(claims.has(side, node.label))],
      };
    return claims.named(`reached ${side} ${label}`, () => ({ any: (ways.get(label) ?? []).map(isPassed) }));
  };
  const shown = (name: string, label: string): Shown => ({ name, when: (claims) => isReached(claims, label) });

  const nodes = [...ways.keys()].map((label) => graph.get(label));
  const outputs = nodes.filter((node) => outputOf(node) !== 'none').map(({ label }) => label);
  const forms = nodes.filter((node) => node.kind === 'approval' && node.form);
  // Whichever output there is, the way to it ends at an output too.
  const hasNoOutput = (claims: Claims): Claim => negate({ any: outputs.map((label) => claims.has(side, label)) });
  return [
    ...outputs.map((label) => shown(label, label)),
    ...forms.map(({ label }) => shown(`${label}.form`, label)),
    { name: 'input', when: hasNoOutput },
  ];
}
