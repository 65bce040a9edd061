import { includesName, isGroup, isSameName, nameKey } from '../../schemas/manifest/people.js';
import type { TakenAnswer } from '../../schemas/run/events.js';
import { isOpen, type Request } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { waitsFor } from '../machine/index.js';
import { anyOf, nameInList } from './terms.js';
import { moment } from './time.js';

/** The people and groups whose answer an open request still lacks, with stand-ins for those who are away. Nothing means anyone. */
export function awaitedApprovers(request: Request): string[] | undefined {
  const { within, escalation, delegations = [] } = request;
  const { audience, excluded } = waitsFor(request);
  // Who is in a group is not known here, so only a `within` of names rules anyone out.
  const allowed = within?.some(isGroup)
    ? undefined
    : within && [...within, ...(escalation?.done ? escalation.to : []), ...delegations.map(({ to }) => to)];
  const awaited = audience?.filter(
    (name) => !includesName(excluded, name) && (!allowed || isGroup(name) || includesName(allowed, name)),
  );
  return awaited && [...new Map(awaited.map((name) => [nameKey(name), name])).values()];
}

/** Nothing while that is just its approvers, as it is until one of them has answered or handed their seat on. */
function stillAwaited(request: Request): string | undefined {
  const { answers, delegations = [] } = request;
  if (!isOpen(request) || answers.length + delegations.length === 0) return undefined;
  return awaitedApprovers(request)?.map(nameInList).join(', ');
}

/** Such as `ana`, or `cy on behalf of ana`. */
export function voterText({ by, onBehalfOf }: Pick<TakenAnswer, 'by' | 'onBehalfOf'>): string {
  return printable(onBehalfOf === undefined ? by : `${by} on behalf of ${onBehalfOf}`);
}

/** What a request says of people beyond its approvers, each under a short heading. */
export function peopleFacts(request: Request): [name: string, fact: string][] {
  const { delegable, delegations = [], recall, startedBy, remindedAt } = request;
  const open = isOpen(request);
  const handed = delegations.map(
    ({ from, to, by }) => `${to} holds the seat of ${from}${isSameName(by, from) ? '' : ` (by ${by})`}`,
  );
  const facts: [string, string | false | undefined][] = [
    ['Stand-ins', open && delegable && `a named approver may hand their seat to ${anyOf(delegable)}`],
    ['Handed on', printable(handed.join('; '))],
    ['Waits for', stillAwaited(request)],
    ['Recall', open && recall && startedBy && `${printable(startedBy)}, who started the run, may say no`],
    ['Reminder', open && remindedAt && `last fell due at ${moment(remindedAt)}`],
  ];
  return facts.flatMap(([name, fact]) => (fact ? [[name, fact]] : []));
}
