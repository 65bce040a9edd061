import { keysOfCondition, splitKey } from '../manifest/condition.js';
import type { ManifestNode, ManifestRule } from '../manifest/manifest.js';
import { conditionOf, isScope } from '../manifest/nodes.js';
import { rulesWith } from '../manifest/rule-index.js';
import { isWork, reasonsFor } from '../manifest/subject.js';
import { negate } from '../solver/satisfy.js';
import { itemOf, type Side, type Version, type Versions } from '../solver/versions.js';
import type { Claim, Claims } from '../solver/witness.js';
import { remembered } from '../values/remembered.js';

// What the machine's `aboutOf` gives for one run, this gives for all runs at once.

/** One name that a subject can have, and when it has it. */
export interface Shown {
  readonly name: string;
  when(claims: Claims): Claim;
}

/** The rules that can hold a node, and so ask a person about it. */
export function holdsAt({ manifest }: Version, label: string): ManifestRule[] {
  return rulesWith(manifest, 'guards', label).filter(
    ({ mode, status }) => mode === 'suspend' && status === 'monitored',
  );
}

/** What a person sees at an approval, or at the hold of another node. */
export function shownAt(versions: Versions, side: Side, node: ManifestNode): Shown[] {
  const version = versions[side];
  const always = (name: string): Shown => ({ name: versions.keyAt(side, name, node.label), when: () => true });
  const item = node.scope === undefined ? [] : [always('item')];
  const sources = holdsAt(version, node.label).flatMap(({ when }) => keysOfCondition(when).map(splitKey));
  const reasons = node.kind === 'approval' ? reasonsFor(version, node) : sources.map(({ source }) => source);
  const declared = node.kind === 'approval' ? node.about?.map(always) : undefined;
  const prefilled = node.kind === 'approval' ? Object.values(node.prefill ?? {}).map(always) : [];
  const shown = [...(declared ?? [...nearestOutputs(versions, side, node), ...reasons.map(always)]), ...prefilled];
  return [
    ...item,
    ...shown.flatMap(({ name, when }) => contentsOf(version, name).map((part) => ({ name: part, when }))),
  ];
}

/** The output of a scope is its items, and what its nodes gave for them. */
function contentsOf({ graph }: Version, name: string): string[] {
  const node = graph.find(name);
  if (!node || !isScope(node)) return [name];
  const outputs = graph.members(name).flatMap((member) => (isWork(member) ? member.label : answerOf(member)));
  return [itemOf(name), ...outputs];
}

/** What people or other programs have said at a node. */
function answerOf(node: ManifestNode): string[] {
  if (node.kind === 'approval' && node.form) return [`${node.label}.form`];
  return node.kind === 'wait' && node.message ? [node.label] : [];
}

type Output = 'none' | 'maybe' | 'certain';

const OUTPUTS = new WeakMap<Version, Map<string, Output>>();

/** Only the nodes at or before which there is anything to show. A walk back from a question need enter no other. */
function outputsOf(versions: Versions, side: Side): ReadonlyMap<string, Output> {
  const outputOf = (node: ManifestNode): Output => {
    if (!isWork(node) || !versions.schemaOf(side, node.label)) return 'none';
    return isScope(node) || conditionOf(node) || versions.shapeOf(side, node.label).optional ? 'maybe' : 'certain';
  };
  return remembered(OUTPUTS, versions[side], () => {
    const outputs = new Map<string, Output>();
    for (const node of versions[side].graph.sorted) {
      const output = outputOf(node);
      const hasAny = output !== 'none' || answerOf(node).length > 0 || node.needs.some((need) => outputs.has(need));
      if (hasAny) outputs.set(node.label, output);
    }
    return outputs;
  });
}

function nearestOutputs(versions: Versions, side: Side, asker: ManifestNode): Shown[] {
  const { graph } = versions[side];
  const known = outputsOf(versions, side);
  const outputOf = ({ label }: ManifestNode): Output => known.get(label) ?? 'none';
  /** Each node on the way, with those through which it is reached. */
  const ways = new Map<string, ManifestNode[]>(asker.needs.map((need) => [need, [asker]]));
  const alwaysReached = new Set(asker.needs);
  for (const label of ways.keys()) {
    const node = graph.get(label);
    const output = outputOf(node);
    for (const need of output === 'certain' || !known.has(label) ? [] : node.needs) {
      remembered(ways, need, () => []).push(node);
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
  // Whichever output there is, the way to it ends at an output too.
  const hasNoOutput = (claims: Claims): Claim => negate({ any: outputs.map((label) => claims.has(side, label)) });
  return [
    ...outputs.map((label) => shown(label, label)),
    ...nodes.flatMap((node) => answerOf(node).map((name) => shown(name, node.label))),
    ...(asker.scope === undefined ? [{ name: 'input', when: hasNoOutput }] : []),
  ];
}
