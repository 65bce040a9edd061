import { approversOf } from '../../../schemas/manifest/nodes.js';
import {
  type Approvers,
  groupKey,
  includesName,
  isApprover,
  isSameName,
  nameKey,
  type Person,
} from '../../../schemas/manifest/people.js';
import { holdTermsOf } from '../../../schemas/manifest/strength.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { isOpen, type Request } from '../../../schemas/run/views.js';
import type { Plan } from '../plan.js';

type Audience = Pick<
  Request,
  'label' | 'approvers' | 'within' | 'delegable' | 'delegations' | 'escalation' | 'barred' | 'startedBy' | 'recall'
>;

type Bar = EventOf<'answer-barred'>['why'];

/** The one check that every door shares. Gives what keeps this person from answering, if anything does. */
export function barOf(request: Audience, person: Person): Bar | undefined {
  const { barred, delegations = [] } = request;
  if (includesName(barred, person.by)) return isStarter(request, person) ? 'starter' : 'earlier-approver';
  if (seatHeldBy(request, person) !== undefined) return undefined;
  const own = ownBarOf(request, person);
  if (own) return delegations.some(({ to }) => isSameName(to, person.by)) ? 'outside' : own;
  // Their seat has its vote, so they get no other as a member of a group.
  return delegations.some(({ from }) => isSameName(from, person.by)) ? 'delegated' : undefined;
}

/** Leaves delegation aside. `within` narrows the list that was read from a path, and not what an escalation adds. */
function ownBarOf({ approvers, within, escalation }: Audience, person: Person): Bar | undefined {
  if (!isApprover(approvers, person)) return 'not-listed';
  return isApprover(within, person) || (escalation?.done && isApprover(escalation.to, person)) ? undefined : 'outside';
}

/** The approver whose seat this person has been handed, if they match `delegable` now. */
export function seatHeldBy({ delegable = [], delegations }: Audience, person: Person): string | undefined {
  const seat = delegations?.find(({ to }) => isSameName(to, person.by));
  return seat && isApprover(delegable, person) ? seat.from : undefined;
}

/** Whether this person may say no, whatever bars them from saying yes. */
export function mayRecall(request: Audience, person: Person): boolean {
  return request.recall === true && isStarter(request, person);
}

/** As `barOf`, for one answer. */
export function barOfAnswer(request: Audience, answer: Person & { approved?: boolean }): Bar | undefined {
  return answer.approved === false && mayRecall(request, answer) ? undefined : barOf(request, answer);
}

function isStarter({ startedBy }: Audience, { by }: Person): boolean {
  return startedBy !== undefined && isSameName(startedBy, by);
}

/** `barOf` in words. They do not give away a list that was read from the run's values. */
export function whyNotApprover(request: Audience, person: Person): string | undefined {
  const bar = barOf(request, person);
  if (!bar) return undefined;
  const { label, approvers, within, delegable, delegations = [] } = request;
  const isDelegate = delegations.some(({ to }) => isSameName(to, person.by));
  const reasons: Record<Bar, string> = {
    'not-listed': within ? ', not being one of those who were asked' : `: its approvers are ${approvers?.join(', ')}`,
    outside: `, not being one of ${(isDelegate ? delegable : within)?.join(', ')}`,
    delegated: `, having handed their seat to ${delegations.find(({ from }) => isSameName(from, person.by))?.to}`,
    starter: ', having started the run',
    'earlier-approver': ', having approved an earlier gate',
  };
  const recall = mayRecall(request, person) ? ', except to say no' : '';
  return `${person.by} may not answer "${label}"${reasons[bar]}${recall}`;
}

/**
 * The groups that let this person in, spelt as they came, and those by which a rule will judge their yes. The others
 * are no business of the log's.
 */
export function admittingGroups(
  { manifest }: Plan,
  request: Pick<Request, 'approvers' | 'within' | 'delegable' | 'holds'>,
  { groups = [] }: Person,
): string[] {
  const asked = [request, ...request.holds].flatMap(({ approvers = [] }) => approvers);
  const judged = manifest.rules.flatMap((rule) => ('among' in rule && rule.among) || []);
  const named = [...asked, ...(request.within ?? []), ...(request.delegable ?? []), ...judged].map(nameKey);
  return [...new Set(groups)].filter((group) => named.includes(groupKey(group)));
}

/** The rules of a hold that this person's yes would authorise. None, until a yes completes the quorum. */
export function rulesFor(request: Pick<Request, 'holds' | 'answers' | 'quorum'>, person: Person): string[] {
  if (request.answers.length + 1 < request.quorum) return [];
  return request.holds
    .filter(({ approvers, authorisedBy }) => authorisedBy === undefined && isApprover(approvers, person))
    .map(({ id }) => id);
}

/**
 * Whom an open request still waits for: those who fit the `audience` (anyone, without one) and are not `excluded`.
 * `within` and `delegable` may narrow that.
 */
export function waitsFor(request: Request): { audience: Approvers; excluded: readonly string[] } {
  const { kind, approvers, barred, answers, holds, quorum } = request;
  const spent = [...barred, ...answers.map(({ by }) => by)];
  switch (kind) {
    case 'hold': {
      const lists = holds.filter(({ authorisedBy }) => authorisedBy === undefined).map((hold) => hold.approvers);
      const audience = lists.every((list) => list !== undefined) ? lists.flat() : undefined;
      // Without a quorum, one person may come back with another group, for another of its rules.
      return { audience, excluded: quorum > 1 ? spent : barred };
    }
    case 'approval':
    case 'budget':
    case 'suspend': {
      const holders = request.delegations?.map(({ to }) => to) ?? [];
      const away = request.delegations?.map(({ from }) => from).filter((from) => !includesName(holders, from)) ?? [];
      return { audience: approvers && [...approvers, ...holders], excluded: [...spent, ...away] };
    }
  }
}

/** Whether a yes or a reply from this person would move the request on. */
export function awaits(request: Request, person: Person): boolean {
  const { audience, excluded } = waitsFor(request);
  return (
    isOpen(request) && isApprover(audience, person) && !includesName(excluded, person.by) && !barOf(request, person)
  );
}

/** Says why a run of this plan needs to know who started it, if it does not. */
export function missingStarter({ manifest }: Plan, by: string | undefined): string | undefined {
  if (by !== undefined) return undefined;
  const barring = manifest.nodes.find((node) => node.kind === 'approval' && node.excludeStarter);
  const asking = manifest.nodes.find((node) => approversOf(node) === 'starter');
  const rule = manifest.rules.find((rule) => rule.approvers === 'starter' || holdTermsOf(rule).excludeStarter);
  const ofRule = rule && `rule ${rule.id} ${rule.approvers === 'starter' ? 'asks' : 'bars'}`;
  const who = barring ? `"${barring.label}" bars` : asking ? `"${asking.label}" asks` : ofRule;
  return who && `${who} whoever starts the run, so the run must name that person`;
}
