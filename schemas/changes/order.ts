import type { ManifestNode } from '../manifest/manifest.js';
import { holderOf, isGate, isIrreversible } from '../manifest/nodes.js';
import type { Version, Versions } from '../solver/versions.js';
import { ALWAYS, findWitness, type Witness } from '../solver/witness.js';
import { same } from '../values/json.js';
import { alwaysRuns, isControl, isTimedWait, type Loss, nameAll } from './loss.js';

/**
 * A node that no longer waits for a gate, or a gate that no longer waits for the work that it judged. Each is reported
 * at the node whose own `needs` cut the way, and not again at all that follow it.
 */
export function lossesOfOrder(versions: Versions): Loss[] {
  const { before, after } = versions;
  const isCut = (earlier: string, later: string): boolean =>
    before.graph.isUpstream(earlier, later) && !after.graph.isUpstream(earlier, later);

  return versions.pairs.flatMap(({ before: old, after: { label } }): Loss[] => {
    if (versions.keepsAncestors('before', label)) return [];
    // What a scope or a caller no longer waits for is reported there, and not at the nodes that stay inside it.
    const [was, is] = [holdersOf(before, label), holdersOf(after, label)];
    const needs = old.scope !== undefined && same(was, is) ? old.needs : before.graph.parents(label);
    // What a need that is still there has lost is reported at that need.
    const [kept, dropped] = [true, false].map((isKept) =>
      needs.filter((need) => after.graph.isUpstream(need, label) === isKept),
    );
    if (!dropped?.length) return [];
    const lost = before.graph
      .ancestors(label)
      .filter((node) => after.graph.find(node.label) && isCut(node.label, label))
      // A control that has left a scope is reported as such.
      .filter((node) => !(node.scope === label && isControl(node)))
      .filter(
        (node) =>
          !kept?.some((need) => !holdersOf(before, need).includes(label) && before.graph.isUpstream(node.label, need)),
      );
    if (lost.length === 0) return [];
    const followers = after.graph.sorted.filter(
      (node) =>
        node.label === label ||
        holdersOf(after, node.label).includes(label) ||
        before.graph.isUpstream(label, node.label),
    );
    const found = lost.flatMap((earlier) => {
      const affected = followers.filter((node) => isCut(earlier.label, node.label) && relies(versions, node, earlier));
      const witness = findBoth(versions, earlier, affected);
      return witness ? [{ earlier, witness, gate: affected[0]?.label }] : [];
    });
    const origin = { node: label, option: ['needs'] };
    return [
      found.filter(({ earlier }) => isControl(earlier)),
      found.filter(({ earlier }) => !isControl(earlier)),
    ].flatMap((group) => {
      const last = group.at(-1);
      if (!last) return [];
      const names = nameAll(group.map(({ earlier }) => earlier.label).reverse());
      const who = isControl(last.earlier) ? label : (last.gate ?? label);
      const witness = group.length === 1 ? last.witness : undefined;
      const [weaker, stricter] = [`${who} no longer waits for ${names}`, `${who} now waits for ${names}`];
      return [{ label: who, origin, witness, weaker, stricter }];
    });
  });
}

/** The scope that a node is in, and the step that calls it if that is a tool. */
function holdersOf(version: Version, label: string): string[] {
  const holder = holderOf(version.graph.get(label));
  return holder === undefined ? [] : [holder, ...holdersOf(version, holder)];
}

/** Whether it matters that the later node waited. A gate that has moved in front of a step now guards that step. */
function relies({ after }: Versions, later: ManifestNode, earlier: ManifestNode): boolean {
  if (isControl(earlier) || isTimedWait(later)) return true;
  if (!isGate(later)) return false;
  const isGuardedNow = after.graph.isUpstream(later.label, earlier.label);
  // A check judges all that came before it, and nothing shows which part.
  return !isGuardedNow || (later.kind === 'check' && !isIrreversible(earlier));
}

/** Values for which the earlier node ran, and one of the later nodes runs. */
function findBoth(versions: Versions, earlier: ManifestNode, later: readonly ManifestNode[]): Witness | undefined {
  if (later.length === 0) return undefined;
  if (alwaysRuns(earlier) && later.some(alwaysRuns)) return ALWAYS;
  return findWitness(versions, (claims) => ({
    all: [claims.runs('before', earlier.label), { any: later.map(({ label }) => claims.runs('after', label)) }],
  }));
}
