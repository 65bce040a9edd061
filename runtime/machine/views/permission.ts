import { includesName, isApprover, nameKey, type Person } from '../../../schemas/manifest/people.js';
import type { Request } from '../../../schemas/run/views.js';
import type { Plan } from '../plan.js';

type Audience = Pick<Request, 'label' | 'approvers' | 'barred' | 'startedBy'>;

/** The one check that every door shares. Says why this person may not answer, if so. */
export function whyNotApprover(request: Audience, person: Person): string | undefined {
  const { label, approvers, barred, startedBy } = request;
  if (includesName(barred, person.by)) {
    const isStarter = startedBy !== undefined && nameKey(startedBy) === nameKey(person.by);
    return `${person.by} may not answer "${label}", having ${isStarter ? 'started the run' : 'approved an earlier gate'}`;
  }
  if (isApprover(approvers, person)) return undefined;
  return `${person.by} may not answer "${label}": its approvers are ${approvers?.join(', ')}`;
}

/** The rules of a hold that this person's yes would authorise. */
export function rulesFor(request: Pick<Request, 'holds'>, person: Person): string[] {
  return request.holds
    .filter(({ approvers, authorisedBy }) => authorisedBy === undefined && isApprover(approvers, person))
    .map(({ id }) => id);
}

/** Whether a yes or a reply from this person would move the request on. */
export function awaits(request: Request, person: Person): boolean {
  if (request.state !== 'pending' && request.state !== 'claimed') return false;
  if (whyNotApprover(request, person) !== undefined) return false;
  if (request.kind === 'hold') return rulesFor(request, person).length > 0;
  return !request.answers.some(({ by }) => nameKey(by) === nameKey(person.by));
}

/** Says why a run of this plan needs to know who started it, if it does not. */
export function missingStarter(plan: Plan, by: string | undefined): string | undefined {
  if (by !== undefined) return undefined;
  const gate = plan.manifest.nodes.find((node) => node.kind === 'approval' && node.excludeStarter);
  return gate && `"${gate.label}" bars whoever starts the run, so the run must name that person`;
}
