import { keysOfCondition, splitKey } from '../manifest/condition.js';
import { type Difference, differencesOf, weakens } from '../manifest/field.js';
import { isSameCondition } from '../manifest/field-types.js';
import { fieldsOfRule } from '../manifest/fields.js';
import type { ManifestRule } from '../manifest/manifest.js';
import { newcomers } from '../manifest/people.js';
import { rulesWith } from '../manifest/rule-index.js';
import { holdTermsOf } from '../manifest/strength.js';
import { negate } from '../solver/satisfy.js';
import { nodeOf, type Versions } from '../solver/versions.js';
import { findWitness } from '../solver/witness.js';
import { remembered } from '../values/remembered.js';
import type { Origin } from './change.js';
import { lossesOfHolds } from './holds.js';
import { type Loss, lossOf, originOfSchema, originOfSkip } from './loss.js';

/**
 * Whether each start that a rule guarded is still guarded as strictly. Any rules of its kind may do that, so a rule can
 * be renamed, split, or moved to a config.
 */
export function lossesOfRules(versions: Versions): Loss[] {
  const { after } = versions;
  return [...successorsOf(versions)].flatMap(([old, successor]) => {
    const differences = new Map<ManifestRule, Difference[]>();
    const differencesFrom = (rule: ManifestRule): Difference[] =>
      remembered(differences, rule, () => differencesOf(old, rule, fieldsOfRule(old)));
    const guarded = old.guards.filter((label) => after.graph.find(label));
    return guarded.flatMap((label): Loss[] => {
      const candidates = rulesWith(after.manifest, 'guards', label)
        .filter(({ kind }) => kind === old.kind)
        .map((rule) => ({ rule, weaker: weakerTerms(versions, old, rule, differencesFrom(rule), label) }));
      const covering = candidates.filter(({ weaker }) => weaker.length === 0).map(({ rule }) => rule);
      const changedKey = keysOfCondition(old.when).find((key) => !versions.readsAlike(key, label));
      const isPlain = covering.some(({ when }) => !when || (!changedKey && isSameCondition(old.when, when)));
      const witness = isPlain
        ? undefined
        : findWitness(versions, (claims) => ({
            all: [
              { any: [claims.applies('before', old, label), standsAlone(old) && claims.readsNewValue()] },
              negate({ any: covering.map((rule) => claims.applies('after', rule, label)) }),
              claims.runs('after', label),
            ],
          }));
      if (!witness) return lossesOfHolds(versions, old, covering, label);

      const own = candidates.find(({ rule }) => rule === successor);
      if (!own) return [lossOfGuard(versions, old, successor, label)];
      const { id, when } = own.rule;
      if (own.weaker.length > 0) return own.weaker.map((each) => lossOf(`rule ${id}`, { rule: id }, each));
      const isIndirect = changedKey !== undefined && isSameCondition(old.when, when);
      const origin = isIndirect
        ? originOfValue(versions, versions.keyAt('after', changedKey, label))
        : { rule: id, option: ['when'] };
      const [weaker, stricter] = [`rule ${id} no longer applies to ${label}`, `rule ${id} now applies to ${label}`];
      return [{ label, origin, witness, weaker, stricter }];
    });
  });
}

/** A proved rule rests on gates, which are judged themselves when a schema allows new values. Any other is the gate. */
function standsAlone({ mode, status }: ManifestRule): boolean {
  return status === 'monitored' && mode !== 'warn';
}

/** For each old rule, the one that a reader would take for the same. An unnamed rule's id changes with its arguments. */
export function successorsOf({ before, after }: Versions): Map<ManifestRule, ManifestRule | undefined> {
  const oldIds = new Set(before.manifest.rules.map(({ id }) => id));
  const byId = new Map(after.manifest.rules.map((rule) => [rule.id, rule]));
  const positions = new Map(after.manifest.rules.map((rule, position) => [rule, position]));
  const successorOf = (old: ManifestRule): ManifestRule | undefined => {
    const namesake = byId.get(old.id);
    if (namesake?.kind === old.kind) return namesake;
    return old.guards
      .flatMap((label) => rulesWith(after.manifest, 'guards', label))
      .filter(({ id, kind }) => kind === old.kind && !oldIds.has(id))
      .sort((left, right) => (positions.get(left) ?? 0) - (positions.get(right) ?? 0))[0];
  };
  return new Map(before.manifest.rules.map((old) => [old, successorOf(old)]));
}

/** The options in which one rule asks less of a node's start than another of its kind. */
function weakerTerms(
  versions: Versions,
  old: ManifestRule,
  rule: ManifestRule,
  differences: readonly Difference[],
  label: string,
): Difference[] {
  return differences.filter((difference) => {
    const [option = ''] = difference.option;
    if (['gate', 'earlier', 'every'].includes(option)) return !selectsAsStrictly(versions, old, rule, label);
    return weakens(difference) || (['approvers', 'among'].includes(option) && hasNewApprovers(old, rule));
  });
}

function hasNewApprovers(old: ManifestRule, rule: ManifestRule): boolean {
  const bothHold = old.mode === 'suspend' && rule.mode === 'suspend';
  return bothHold && newcomers(holdTermsOf(old).approvers, holdTermsOf(rule).approvers).length > 0;
}

function selectsAsStrictly({ after }: Versions, old: ManifestRule, rule: ManifestRule, label: string): boolean {
  const addsNoWay = (was: readonly string[], is: readonly string[]): boolean =>
    is.every((other) => was.includes(other) || !after.graph.isUpstream(other, label));
  switch (rule.kind) {
    case 'requireHumanBefore': {
      const gates = old.kind === rule.kind ? old.gates : [];
      return gates === undefined || (rule.gates !== undefined && addsNoWay(gates, rule.gates));
    }
    case 'requireBefore': {
      if (old.kind !== rule.kind) return false;
      const isAsked = (other: string): boolean => rule.earlier.includes(other);
      if (rule.every && rule.earlier.length > 0) return old.earlier[old.every ? 'every' : 'some'](isAsked);
      return addsNoWay(old.earlier, rule.earlier) && !(old.every && old.earlier.length > 1);
    }
    case 'neverAfter':
      return (
        old.kind === rule.kind && old.earlier.every((each) => rule.earlier.includes(each) || !after.graph.find(each))
      );
    case 'atMost':
      return true;
  }
}

/** A manifest leaves out a rule that selects nothing, so a rule also goes when its tag does. */
function lossOfGuard(versions: Versions, old: ManifestRule, successor: ManifestRule | undefined, label: string): Loss {
  const { id } = successor ?? old;
  const [was, is] = [versions.before.graph.get(label), versions.after.graph.get(label)];
  const words = { weaker: `rule ${id} no longer guards ${label}`, stricter: `rule ${id} now guards ${label}` };
  if (was.tags?.some((tag) => !is.tags?.includes(tag))) return { origin: { node: label, option: ['tags'] }, ...words };
  return { label, origin: { rule: id, option: successor ? ['guards'] : [] }, ...words };
}

function originOfValue(versions: Versions, key: string): Origin {
  const { source } = splitKey(key);
  return versions.hasSameSchema(source) ? originOfSkip(versions, nodeOf(source)) : originOfSchema(versions, source);
}
