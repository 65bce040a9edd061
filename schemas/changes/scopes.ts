import type { ManifestNode } from '../manifest/manifest.js';
import { canDecline, isGate, isIrreversible } from '../manifest/nodes.js';
import { negate } from '../solver/satisfy.js';
import type { Side, Versions } from '../solver/versions.js';
import { type Claim, type Claims, findWitness } from '../solver/witness.js';
import { isControl, type Loss, nameAll } from './loss.js';

// What a scope's list and condition let start is judged with all other conditions, in nodes.ts.

export function lossesOfScopes(versions: Versions): Loss[] {
  return versions.pairs.flatMap(({ before: old, after: node }) =>
    node.kind === 'each' ? lossByDecline(versions, node.label) : lossByMove(versions, old, node),
  );
}

/** A yes for the run and a yes for an item are about different things, so neither stands in for the other. */
export function lossByMove({ before, after }: Versions, old: ManifestNode, { label, scope }: ManifestNode): Loss[] {
  if (old.scope === scope) return [];
  const origin = { node: label, option: [] };
  if (isControl(old)) {
    const place = (inside: string | undefined): string => (inside ? `each item of ${inside}` : 'the whole run');
    return [{ origin, weaker: `${label} is now for ${place(scope)}, and no longer for ${place(old.scope)}` }];
  }
  if (isIrreversible(old) && scope !== undefined) {
    return [{ origin, weaker: `${label} is irreversible, and now starts for each item of ${scope}` }];
  }
  const left = before.graph
    .ancestors(label)
    .filter((node) => isControl(node) && node.scope !== undefined && node.scope === old.scope)
    .filter((node) => after.graph.find(node.label) && !after.graph.isVisible(node.label, label));
  if (left.length === 0) return [];
  const names = nameAll(left.map((node) => node.label));
  const weaker = `${label} has left ${old.scope}, so it can start for an item that has not passed ${names}`;
  return [{ origin, weaker, stricter: `${label} is now inside ${old.scope}, so its item must pass ${names}` }];
}

/** An `each` passes with items that were declined, so what follows it no longer rests on the controls that they missed. */
function lossByDecline(versions: Versions, scope: string): Loss[] {
  const { before, after } = versions;
  const decliners = {
    before: before.graph.members(scope).filter(canDecline),
    after: after.graph.members(scope).filter(canDecline),
  };
  const escapes = (side: Side, control: string): ManifestNode[] =>
    decliners[side].filter((gate) => !versions[side].graph.isUpstream(control, gate.label));
  const canEscape = (claims: Claims, side: Side, control: string): Claim => ({
    any: escapes(side, control).map(({ label }) => claims.runs(side, label)),
  });
  const controls = before.graph.members(scope).filter((node) => isControl(node) && after.graph.find(node.label));
  for (const { label } of controls) {
    const gates = escapes('after', label);
    const former = new Set(escapes('before', label).map((old) => old.label));
    const wasEscape = (gate: ManifestNode): boolean => former.has(gate.label) && versions.isSteady(gate.label);
    const gate = gates.find((each) => !wasEscape(each));
    if (!gate && escapes('before', label).every(wasEscape)) continue;
    const witness = findWitness(versions, (claims) => ({
      all: [
        claims.runs('before', label),
        negate(canEscape(claims, 'before', label)),
        canEscape(claims, 'after', label),
      ],
    }));
    const cause = gate ?? gates[0];
    if (!witness || !cause) continue;
    const old = before.graph.find(cause.label);
    const isOption = old !== undefined && !canDecline(old);
    const option = isOption && isGate(cause) ? [cause.final ? 'final' : 'onExhausted'] : [];
    const weaker = `a no at ${cause.label} can decline an item, so ${scope} now passes without ${label}`;
    const stricter = `${scope} can no longer pass without ${label}`;
    return [{ origin: { node: cause.label, option }, witness, weaker, stricter }];
  }
  return [];
}
