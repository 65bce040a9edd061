import type { Declared, RuleKind } from '../../schemas/declaration/calls.js';
import type { Condition } from '../../schemas/manifest/condition.js';
import type { Approvers } from './nodes.js';
import { record } from './record.js';

export type Rule = Declared<RuleKind>;

/** A label, or every node that has a tag. */
export type Selector = string | { readonly tag: string };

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

/** `guarded` starts only with a person's yes that still counts, from an approval matching `gate` if that is given. */
export function requireHumanBefore(guarded: Selector, options?: RuleOptions & { gate?: Selector }): Rule {
  return record('requireHumanBefore', requireHumanBefore, [guarded, options]);
}

/** `guarded` starts only after an upstream `earlier` has passed, and has not been voided since. */
export function requireBefore(earlier: Selector, guarded: Selector, options?: RuleOptions): Rule {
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
