import type { ManifestNode, ManifestRule } from '../manifest/manifest.js';
import { holdTermsOf, isAtLeastAsStrong, strengthAskedBy, strengthOf } from '../manifest/strength.js';
import { negate } from '../solver/satisfy.js';
import type { Side, Versions } from '../solver/versions.js';
import { type Claim, type Claims, findWitness } from '../solver/witness.js';
import type { Loss } from './loss.js';
import { holdsAt } from './shown.js';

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
    old.kind === 'requireBefore' && old.every
      ? versions[side].graph.isUpstream(other, label) && claims.runs(side, other)
      : (old.kind !== 'requireHumanBefore' || versions[side].graph.isYesFor(other, label)) &&
        claims.hasPassed(side, other, label);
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
          strengthOf(node).quorum >= asked.quorum &&
          !(old.mode === 'suspend' && isAtLeastAsStrong(strengthOf(node), hold)),
      );
      const wasKept = { any: sure.map((node) => precedes('before', node.label)) };
      return { all: [negate(wasKept), { any: others.map((node) => isGained(node.label)) }] };
    }
    case 'requireBefore': {
      const passed = old.earlier.map((other) => precedes('before', other));
      const wasKept = old.every && passed.length > 0 ? { all: passed } : { any: passed };
      const others = upstream('after').filter((node) => counts(node.label));
      return { all: [negate(wasKept), { any: others.map((node) => isGained(node.label)) }] };
    }
    case 'neverAfter': {
      const hasStarted = (side: Side): Claim => ({
        any: old.earlier.map((other) => startsFirst(versions, claims, side, other, label)),
      });
      return { all: [hasStarted('before'), negate(hasStarted('after'))] };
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

/** One node is sure to start before another: it is upstream, or it waits for nothing more than the other does. */
function startsFirst(versions: Versions, claims: Claims, side: Side, one: string, other: string): Claim {
  const { graph } = versions[side];
  if (one === other || graph.isUpstream(other, one)) return false;
  if (graph.isUpstream(one, other)) return claims.runs(side, one);
  const mayBeHeld = (at: Side): Claim => ({
    any: holdsAt(versions[at], one).map((rule) => claims.applies(at, rule, one)),
  });
  const delays = [
    ...graph
      .ancestors(one)
      .filter(({ label }) => !graph.isUpstream(label, other))
      .map(({ label }) => claims.runs(side, label)),
    side === 'after' && { all: [mayBeHeld('after'), negate(mayBeHeld('before'))] },
  ];
  return { all: [claims.runs(side, one), negate({ any: delays })] };
}
