import type { Declared, RuleKind } from '../../schemas/declaration/calls.js';
import type { Condition } from '../../schemas/manifest/condition.js';
import type { Approvers } from './nodes.js';
import { record } from './record.js';

export type Rule = Declared<RuleKind>;

type ByTag = { readonly tag: string };
type ByEffect = { readonly irreversible: true };

/**
 * A label, the nodes that have a tag, or the irreversible steps. A rule guards steps and checks. It names the nodes in
 * a tool, never the tool itself.
 */
export type Selector = string | ByTag | ByEffect;

export interface RuleOptions {
  /** Names the rule in failures, holds and the log. Default: the rule as written, such as `atMost(deploy, 2)`. */
  id?: string | undefined;
  /** Shown with a hold or a failure. */
  description?: string | undefined;
  /**
   * The rule applies unless this is false. It reads `input`, `item` and nodes upstream of the guarded node. A missing
   * value makes the rule apply, but `exists: true` and `ran: true` are simply false of what is absent. Even those leave
   * the rule applying if the schema lacks the path or the node is not upstream.
   */
  when?: Condition | undefined;
  /**
   * If the rule can be broken: fail the build (the default), hold the step and ask a person, fail the run, or only log
   * it. The compiler tries to prove the rule in every mode. The engine judges it at every attempt, except that a step
   * which only carries on after a pause or a crash keeps its verdict.
   *
   * A hold's subject has the nearest outputs upstream, the forms filled in since, and the values that `when` reads. Its
   * `rules` has the ids of the broken rules, and its `holds` says who may authorise each and who has. The step then
   * starts with a `rule-violated` event for each rule, whose `authorisedBy` is the person who completed the yes. A
   * reply to the step's own `suspend` is a separate request, and is never that yes.
   */
  mode?: 'prove' | 'suspend' | 'block' | 'warn' | undefined;
  /**
   * Who may answer its holds, in `'suspend'` mode. With `among`, it defaults to that list and may only narrow it.
   *
   * If a step breaks several rules, one yes covers all that the person may authorise. A rule with `quorum` or
   * `excludeStarter` gets a request of its own, unless another has the same terms. The requests come one after another.
   */
  approvers?: Approvers | undefined;
}

/** What the yes must be like. It comes from one approval, or from a hold on the same terms. */
export interface HumanRuleOptions extends RuleOptions {
  /** The approvals whose yes counts. Default: any upstream. */
  gate?: string | ByTag | undefined;
  /**
   * How many different people must give it. Default: 1. An approval's `'all'` counts as the people listed, and as 1
   * with `from`.
   */
  quorum?: number | undefined;
  /**
   * Each of them must be one of these names, or in one of these `'@group'`s. An approval proves this if it names nobody
   * else in `approvers` (with `from`, in `within`), `escalate` or `delegable`. The engine judges the people who did
   * answer by the groups that they had then, also for a yes that `keepIfUnchanged` kept.
   */
  among?: readonly string[] | undefined;
  /**
   * None of them may be the person who started the run, whom the run must name. Proved by an approval with this option.
   */
  excludeStarter?: boolean | undefined;
}

/** `guarded` starts only with a person's yes that still counts, and that is at least as strong as the options ask. */
export function requireHumanBefore(guarded: Selector, options?: HumanRuleOptions): Rule {
  return record('requireHumanBefore', requireHumanBefore, [guarded, options]);
}

/**
 * `guarded` starts only after an upstream `earlier` has passed, and has not been voided since. With `every`, all that
 * are selected must have passed, and there must be at least one.
 *
 * After an `each`, the `each` itself counts unless its list is empty. A node inside counts only with `every`, if all
 * items passed it and none was declined.
 */
export function requireBefore(
  earlier: string | ((ByTag | ByEffect) & { readonly every?: boolean | undefined }),
  guarded: Selector,
  options?: RuleOptions,
): Rule {
  return record('requireBefore', requireBefore, [earlier, guarded, options]);
}

/**
 * `guarded` never starts once any `earlier` has started, in any round, item or call. A node that is both may start in
 * one round only. A step that restarts after a crash is judged as of its first start.
 */
export function neverAfter(earlier: Selector, guarded: Selector, options?: RuleOptions): Rule {
  return record('neverAfter', neverAfter, [earlier, guarded, options]);
}

/** `guarded` starts in at most this many rounds, over all items and calls. Retries within a round count once. */
export function atMost(guarded: Selector, rounds: number, options?: RuleOptions): Rule {
  return record('atMost', atMost, [guarded, rounds, options]);
}
