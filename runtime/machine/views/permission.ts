import { approversOf } from '../../../schemas/manifest/nodes.js';
import {
  type Approvers,
  groupKey,
  includesName,
  isApprover,
  nameKey,
  type Person,
} from '../../../schemas/manifest/people.js';
import { holdTermsOf } from '../../../schemas/manifest/strength.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { isOpen, type Request } from '../../../schemas/run/views.js';
import type { Plan } from '../plan.js';

type Audience = Pick<Request, 'label' | 'approvers' | 'barred' | 'startedBy'>;

type Bar = EventOf<'answer-barred'>['why'];

/** The one check that every door shares. Gives what keeps this person from answering, if anything does. */
export function barOf(request: Audience, person: Person): Bar | undefined {
  const { approvers, barred, startedBy } = request;
  if (!includesName(barred, person.by)) return isApprover(approvers, person) ? undefined : 'not-listed';
  return startedBy !== undefined && nameKey(startedBy) === nameKey(person.by) ? 'starter' : 'earlier-approver';
}

/** The same, in words. */
export function whyNotApprover(request: Audience, person: Person): string | undefined {
  const bar = barOf(request, person);
  if (!bar) return undefined;
  const reasons: Record<Bar, string> = {
    'not-listed': `: its approvers are ${request.approvers?.join(', ')}`,
    starter: ', having started the run',
    'earlier-approver': ', having approved an earlier gate',
  };
  return `${person.by} may not answer "${request.label}"${reasons[bar]}`;
}

/**
 * The groups that let this person in, spelt as they came, and those by which a rule will judge their yes. The others
 * are no business of the log's.
 */
export function admittingGroups(
  { manifest }: Plan,
  request: Pick<Request, 'approvers' | 'holds'>,
  { groups = [] }: Person,
): string[] {
  const asked = [request, ...request.holds].flatMap(({ approvers = [] }) => approvers);
  const judged = manifest.rules.flatMap((rule) => ('among' in rule && rule.among) || []);
  const named = [...asked, ...judged].map(nameKey);
  return [...new Set(groups)].filter((group) => named.includes(groupKey(group)));
}

/** The rules of a hold that this person's yes would authorise. None, until a yes completes the quorum. */
export function rulesFor(request: Pick<Request, 'holds' | 'answers' | 'quorum'>, person: Person): string[] {
  if (request.answers.length + 1 < request.quorum) return [];
  return request.holds
    .filter(({ approvers, authorisedBy }) => authorisedBy === undefined && isApprover(approvers, person))
    .map(({ id }) => id);
}

/** Whom an open request still waits for: those who fit the `audience` (anyone, without one) and are not `excluded`. */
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
    case 'suspend':
      return { audience: approvers, excluded: spent };
  }
}

/** Whether a yes or a reply from this person would move the request on. */
export function awaits(request: Request, person: Person): boolean {
  const { audience, excluded } = waitsFor(request);
  return isOpen(request) && isApprover(audience, person) && !includesName(excluded, person.by);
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
