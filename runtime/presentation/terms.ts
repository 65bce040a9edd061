import { includesName, isGroup, isSameName } from '../../schemas/manifest/people.js';
import type { EventOf, RequestKind, TakenAnswer } from '../../schemas/run/events.js';
import type { Request } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';

/** How each kind of request is answered: with a yes or a no, or with a value. */
export const ANSWERED_BY: Record<RequestKind, 'decision' | 'reply'> = {
  approval: 'decision',
  hold: 'decision',
  budget: 'decision',
  suspend: 'reply',
};

/** Why someone was turned away, to follow a colon. */
export const BAR_REASONS: Record<EventOf<'answer-barred'>['why'], string> = {
  'not-listed': 'not one of its approvers',
  starter: 'started the run',
  'earlier-approver': 'approved an earlier gate',
  outside: 'not among the people and groups that it is limited to',
  delegated: 'had handed their seat on',
};

/** Nothing when one yes from anyone will do. */
export function whoMayAnswer(request: Request): string | undefined {
  const { approvers, within, barred, quorum } = request;
  if (approvers === undefined && barred.length === 0 && quorum === 1) return undefined;
  // An outline leaves out a list that was read from a path.
  if (within && approvers?.length === 0) return `those whom the run names, from ${listed(within, 'or')}`;
  const added = request.escalation?.done ? ' unless the escalation added them' : '';
  const limit = within ? `, who must also be ${anyOf(within)}${added}` : '';
  return `${quorumText(request)}${limit}${barred.length > 0 ? ` (not ${listed(barred, 'or')})` : ''}`;
}

function quorumText({ quorum, approvers, barred }: Request): string {
  const eligible = approvers?.filter((name) => !includesName(barred, name));
  if (!eligible) return quorum > 1 ? `any ${quorum} people` : 'anyone';
  if (quorum === 1) return listed(eligible, 'or') || 'nobody until it is escalated';
  if (quorum === eligible.length && !eligible.some(isGroup))
    return `${quorum === 2 ? 'both' : 'all of'} ${listed(eligible)}`;
  return `${quorum} different people from ${eligible.map(nameInList).join(', ')}`;
}

/** Such as `ana or a member of @legal`. */
export function anyOf(names: readonly string[]): string {
  return listed(
    names.map((name) => (isGroup(name) ? `a member of ${name}` : name)),
    'or',
  );
}

/** The rest of a sentence that starts with "A no". */
export function whatANoDoes(request: Request): string | undefined {
  switch (request.kind) {
    case 'approval':
      return whereANoGoes(request);
    case 'hold':
    case 'budget':
      return 'ends the run';
    case 'suspend':
      return undefined;
  }
}

function whereANoGoes({ routes, onExhausted = 'fail', final, item, tool }: Request): string {
  const ofItem =
    tool === undefined ? 'declines this item' : 'declines this call, and its caller gets the note and goes on';
  const declines = item === undefined && tool === undefined ? 'declines the run' : ofItem;
  if (routes.length === 0) return final === 'decline' ? declines : 'ends the run';
  const spent = { ask: 'asks for one more', decline: declines, fail: 'ends the run' }[onExhausted];
  const isSpent = ({ kickbacksLeft }: { kickbacksLeft: number }): boolean => kickbacksLeft === 0;
  if (routes.every((route) => (route.items ?? [route]).every(isSpent))) return `${spent}, as no kickbacks are left`;
  const homes = routes.map(({ target, kickbacksLeft, items = [] }) => {
    const home = items.length > 1 ? `${target} for the items that it picks` : target;
    const empty = items.filter(isSpent).length;
    if (kickbacksLeft > 0) return `${home} (${counted(kickbacksLeft, 'kickback')} left)`;
    if (empty === items.length) return `${home} (none left: ${spent})`;
    return `${home} (none left for ${counted(empty, 'item')}: picking one ${spent})`;
  });
  return `goes back to ${joined(homes, 'or')}`;
}

/** Names or labels in a sentence, such as "a, b or c". */
export function listed(names: readonly string[], word: 'and' | 'or' = 'and'): string {
  return joined(names.map(nameInList), word);
}

/** As `listed`, for phrases, which have commas and quotes of their own. */
export function joined(phrases: readonly string[], word: 'and' | 'or' = 'and'): string {
  const type = word === 'and' ? 'conjunction' : 'disjunction';
  return new Intl.ListFormat('en-GB', { type }).format(phrases.map(printable));
}

/** A name with a comma in it would read as two, which hides the slip of typing two names as one. */
export function nameInList(name: string): string {
  return printable(name.includes(',') ? `"${name}"` : name);
}

/** What an answer did, to follow the name of whoever gave it. A yes to a budget request approves nothing. */
export function answerVerb({ approved }: Pick<TakenAnswer, 'approved'>, kind: RequestKind): string {
  if (kind === 'budget') return approved ? 'allowed one more round' : 'allowed no further round';
  return approved === undefined ? 'replied' : approved ? 'said yes' : 'said no';
}

/** Who has authorised a rule that holds a step, or who may. */
export function holdOwnerText({ approvers, authorisedBy }: Request['holds'][number]): string {
  if (authorisedBy !== undefined) return `authorised by ${printable(authorisedBy)}`;
  return `for ${approvers ? listed(approvers, 'or') : 'anyone'} to authorise`;
}

/** The latest round first, and the notes of one round as they came, so that the no that decided leads. */
export function byLatestRound(notes: Request['notes']): Request['notes'] {
  return notes.toSorted((one, other) => other.round - one.round);
}

/** The rest of a sentence that starts with whoever did it. An outline may have no names but theirs. */
export function delegationText({ by, from, to }: EventOf<'request-delegated'>, place: string): string {
  if (!from || !to) return `hands on a seat at ${place}`;
  const isOwn = isSameName(by, from);
  const seat = `${isOwn ? 'their seat' : `the seat of ${from}`} at ${place}`;
  if (!isSameName(from, to)) return `hands ${seat} to ${to}`;
  return `${isOwn ? 'takes' : 'gives'} back ${seat}`;
}
