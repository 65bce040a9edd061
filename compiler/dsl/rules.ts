import type { Declared, RuleKind } from '../../schemas/declaration/calls.js';
import type { Condition } from '../../schemas/manifest/condition.js';
import type { Approvers } from './nodes.js';
import { record } from './record.js';

export type Rule = Declared<RuleKind>;

type ByTag = { readonly tag: string };
type ByEffect = { readonly irreversible: true };

/** A label, the nodes that have a tag, or the irreversible steps. */
export type Selector = string | ByTag | ByEffect;

export interface RuleOptions {
  /** Names the rule in failures, holds and the log. Default: the rule as written, such as `atMost(deploy, 2)`. */
  id?: string;
  description?: string;
  /** The rule applies unless this is false. */
  when?: Condition;
  /** If the rule can be broken: fail the build (the default), ask a person, fail the run, or only log it. */
  mode?: 'prove' | 'suspend' | 'block' | 'warn';
  /** Who may answer its holds, in `'suspend'` mode. */
  approvers?: Approvers;
}

/** What the yes must be like. It comes from one approval, or from a hold on the same terms. */
export interface HumanRuleOptions extends RuleOptions {
  /** The approvals whose yes counts. Default: any upstream. */
  gate?: string | ByTag;
  /** How many different people must give it. Default: 1. */
  quorum?: number;
  /** Each of them must be one of these names, or in one of these `'@group'`s. */
  among?: readonly string[];
  /** None of them may be the person who started the run. */
  excludeStarter?: boolean;
}

/** `guarded` starts only with a person's yes that still counts, and that is at least as strong as the options ask. */
export function requireHumanBefore(guarded: Selector, options?: HumanRuleOptions): Rule {
  return record('requireHumanBefore', requireHumanBefore, [guarded, options]);
}

/** `guarded` starts only after an upstream `earlier` has passed, and has not been voided since. With `every`, all must. */
export function requireBefore(
  earlier: string | ((ByTag | ByEffect) & { readonly every?: boolean }),
  guarded: Selector,
  options?: RuleOptions,
): Rule {
  return record('requireBefore', requireBefore, [earlier, guarded, options]);
}

/** `guarded` never starts once `earlier` has started. */
export function neverAfter(earlier: Selector, guarded: Selector, options?: RuleOptions): Rule {
  return record('neverAfter', neverAfter, [earlier, guarded, options]);
}

/** `guarded` starts in at most this many rounds. */
export function atMost(guarded: Selector, rounds: number, options?: RuleOptions): Rule {
  return record('atMost', atMost, [guarded, rounds, options]);
}
