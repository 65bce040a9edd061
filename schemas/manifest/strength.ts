import type { ApprovalNode, HumanRule, ManifestRule } from './manifest.js';
import { type Approvers, boundOf, escalatedTo, includesName, quorumOf } from './people.js';

/** What is certain of a yes: the least that an approval guarantees, or that a rule asks for. */
export interface Strength {
  /** How many different people give it. */
  readonly quorum: number;
  /** Each of them is one of these names or in one of these groups. Without a list, anyone. */
  readonly among: Approvers;
  /** Whether the starter may be one of them: never, if `among` allows it, or whatever `among` says. */
  readonly starter: 'barred' | 'if-listed' | 'allowed';
}

/** One way in which a yes can be weaker than is asked, named after the option of a rule that asks. */
export type Shortfall =
  | { readonly option: 'quorum'; readonly given: number; readonly asked: number }
  | { readonly option: 'among'; readonly outsiders: readonly string[] | 'anyone' | 'starter' }
  | { readonly option: 'excludeStarter' };

type Terms = Pick<ApprovalNode, 'approvers' | 'quorum' | 'excludeStarter' | 'escalate' | 'timeoutMs' | 'delegable'>;

/** Counts everyone who ever gets a chance to answer, so also those whom an escalation adds or who may be handed a seat. */
export function strengthOf(approval: Terms): Strength {
  const { excludeStarter, delegable = [] } = approval;
  const approvers = boundOf(approval.approvers);
  const among = approvers && [...(approvers === 'starter' ? [] : approvers), ...escalatedTo(approval), ...delegable];
  return {
    quorum: quorumOf(approval),
    among,
    starter: excludeStarter ? 'barred' : approvers === 'starter' ? 'allowed' : 'if-listed',
  };
}

export function strengthAskedBy(rule: Pick<HumanRule, 'quorum' | 'among' | 'excludeStarter'>): Strength {
  return strengthOf({ approvers: rule.among, quorum: rule.quorum, excludeStarter: rule.excludeStarter });
}

/** Empty if every yes that meets `given` also meets `asked`. Nobody knows who is in a group, or who will start a run. */
export function shortfalls(given: Strength, asked: Strength): Shortfall[] {
  const found: Shortfall[] = [];
  if (given.quorum < asked.quorum) found.push({ option: 'quorum', given: given.quorum, asked: asked.quorum });
  const allowed = asked.among;
  if (allowed !== undefined) {
    const outsiders = given.among?.filter((name) => !includesName(allowed, name)) ?? 'anyone';
    if (outsiders.length > 0) found.push({ option: 'among', outsiders });
    if (given.starter === 'allowed' && asked.starter !== 'allowed')
      found.push({ option: 'among', outsiders: 'starter' });
  }
  if (asked.starter === 'barred' && given.starter !== 'barred') found.push({ option: 'excludeStarter' });
  return found;
}

export function isAtLeastAsStrong(given: Strength, asked: Strength): boolean {
  return shortfalls(given, asked).length === 0;
}

/** Whether a rule asks for more than one yes from anyone. */
export function asksForStrength(rule: HumanRule): boolean {
  return !isAtLeastAsStrong(strengthOf({}), strengthAskedBy(rule));
}

/** Who answers a rule's holds. The yes to a hold stands in for the one that is missing, so it is no weaker. */
export function holdTermsOf(rule: ManifestRule): {
  approvers: ManifestRule['approvers'];
  quorum: number;
  excludeStarter: boolean;
} {
  const { among, quorum = 1, excludeStarter = false } = rule.kind === 'requireHumanBefore' ? rule : {};
  return { approvers: rule.approvers ?? among, quorum, excludeStarter };
}
