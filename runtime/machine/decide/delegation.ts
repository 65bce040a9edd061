import { includesName, isGroup, isSameName, narrowTo } from '../../../schemas/manifest/people.js';
import { isOpen, type Request } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { closedError, findRequest, viewRequest } from '../views/request.js';
import type { Turn } from './turn.js';

// Each named approver of a request has a seat. One seat is one vote and one person is one vote, so nobody holds two, and
// a seat that has voted stays where it is. Whether its holder matches `delegable` is known only when they come.

/** `from` is the approver whose seat it is, or whoever holds it now. To hand it to that approver takes it back. */
export function delegate(turn: Turn, { requestId, by, from, to, via = 'library' }: CommandOf<'delegate'>): void {
  const request = findRequest(turn.state, requestId);
  if (!isOpen(request)) throw closedError(turn.state, request);
  const view = viewRequest(turn.state, request);
  const { label, item, delegable } = view;
  const refused = (reason: string): RemandError =>
    new RemandError('delegation-refused', `the seat of ${from} at "${label}" was not handed to ${to}: ${reason}`);
  if (!delegable) throw refused('that needs "delegable" on the approval');
  const seat = seatOf(view, from);
  if (seat === undefined) throw refused(`${from} is not named among its approvers, and a group has no seat`);
  if (isSameName(holderOf(view, seat), to)) return;
  const problem = whySeatStays(view, seat) ?? whyNotHolder(view, seat, to);
  if (problem) throw refused(problem);
  turn.emit({ type: 'request-delegated', requestId, label, item, from: seat, to, by, via });
}

/** The seat that a person holds, or else their own, under the name of its approver. */
export function seatOf({ approvers = [], delegations = [] }: Request, name: string): string | undefined {
  const handed = delegations.find(({ to }) => isSameName(to, name));
  return handed?.from ?? approvers.find((approver) => !isGroup(approver) && isSameName(approver, name));
}

function holderOf({ delegations = [] }: Request, seat: string): string {
  return delegations.find(({ from }) => isSameName(from, seat))?.to ?? seat;
}

function whySeatStays({ barred, answers }: Request, seat: string): string | undefined {
  if (includesName(barred, seat)) return `${seat} is barred from answering`;
  return answers.some(({ by, onBehalfOf = by }) => isSameName(onBehalfOf, seat)) ? 'it has already voted' : undefined;
}

function whyNotHolder(view: Request, seat: string, to: string): string | undefined {
  const { barred, answers, delegable = [] } = view;
  if (includesName(barred, to)) return `${to} is barred from answering`;
  if (answers.some(({ by }) => isSameName(by, to))) return `${to} has already voted`;
  const other = seatOf(view, to);
  if (other !== undefined && isSameName(holderOf(view, other), to)) return `${to} already holds a seat`;
  const mayMatch = isSameName(seat, to) || narrowTo([to], delegable).length > 0;
  return mayMatch ? undefined : `only ${delegable.join(', ')} may be handed one`;
}
