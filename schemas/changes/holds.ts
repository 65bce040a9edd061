import type { ManifestNode, ManifestRule } from '../manifest/manifest.js';
import { holdTermsOf, isAtLeastAsStrong, strengthAskedBy, strengthOf } from '../manifest/strength.js';
import { negate } from '../solver/satisfy.js';
import type { Side, Versions } from '../solver/versions.js';
import { type Claim, type Claims, findWitness } from '../solver/witness.js';
import type { Loss } from './loss.js';

/**
 * A rule that is not proved is a control in itself: it holds a step for its own approvers. If the workflow now meets it
 * in another way, the rule is as it was, and yet those people are no longer asked.
 */
export function lossesOfHolds(versions: Versions, old: ManifestRule, rules: ManifestRule[], label: string): Loss[] {
  // A step that was blocked for want of a yes is now let through by someone.
  const isControl = old.mode === 'suspend' || (old.mode === 'block' && old.kind === 'requireHumanBefore');
  if (!isControl || old.status === 'proved') return [];
  const witness = findWitness(versions, (claims) => ({
    all: [
      claims.runs('before', label),
      claims.runs('after', label),
      claims.applies('before', old, label),
      isReleased(versions, claims, old, rules, label),
    ],
  }));
  const weaker = `rule ${old.id} no longer ${old.mode === 'suspend' ? 'holds' : 'blocks'} ${label}`;
  return witness ? [{ origin: { node: label, option: [] }, witness, weaker }] : [];
}

/** The old rule could be broken at this start, and the rules that stand for it now are not. */
function isReleased(
  versions: Versions,
  claims: Claims,
  old: ManifestRule,
  rules: readonly ManifestRule[],
  label: string,
): Claim {
  const precedes = (side: Side, other: string): Claim =>
    versions[side].graph.isUpstream(other, label) && claims.runs(side, other);
  const isGained = (other: string): Claim => ({ all: [precedes('after', other), negate(precedes('before', other))] });
  const counts = (other: string): boolean => rules.some((rule) => selects(rule, other));
  const upstream = (side: Side): ManifestNode[] => versions[side].graph.ancestors(label);
  switch (old.kind) {
    case 'requireHumanBefore': {
      const [hold, asked] = [strengthOf(holdTermsOf(old)), strengthAskedBy(old)];
      const sure = upstream('before').filter(
        (node) => node.kind === 'approval' && selects(old, node.label) && isAtLeastAsStrong(strengthOf(node), asked),
      );
      const others = upstream('after').filter(
        (node) =>
          node.kind === 'approval' &&
          counts(node.label) &&
          !(old.mode === 'suspend' && isAtLeastAsStrong(strengthOf(node), hold)),
      );
      const wasKept = { any: sure.map((node) => claims.runs('before', node.label)) };
      return { all: [negate(wasKept), { any: others.map((node) => isGained(node.label)) }] };
    }
    case 'requireBefore': {
      const passed = old.earlier.map((other) => precedes('before', other));
      const wasKept = old.every && passed.length > 0 ? { all: passed } : { any: passed };
      const others = upstream('after').filter((node) => counts(node.label));
      return { all: [negate(wasKept), { any: others.map((node) => isGained(node.label)) }] };
    }
    case 'neverAfter': {
      const isAsEarly = (other: string): boolean =>
        placeOf(versions, 'after', other, label) <= placeOf(versions, 'before', other, label);
      const isLost = (other: string): Claim => ({
        all: [claims.runs('before', other), negate({ all: [isAsEarly(other), claims.runs('after', other)] })],
      });
      return { any: old.earlier.map(isLost) };
    }
    case 'atMost':
      return false;
  }
}

/** Whether this node's passing counts for the rule. */
function selects(rule: ManifestRule, label: string): boolean {
  switch (rule.kind) {
    case 'requireHumanBefore':
      return rule.gates?.includes(label) ?? true;
    case 'requireBefore':
      return rule.earlier.includes(label);
    case 'neverAfter':
    case 'atMost':
      return false;
  }
}

/** Negative if the one node always comes before the other, and positive if it always comes after. */
function placeOf(versions: Versions, side: Side, one: string, other: string): number {
  const { graph } = versions[side];
  return Number(graph.isUpstream(other, one)) - Number(graph.isUpstream(one, other));
}
