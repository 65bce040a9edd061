import { barOf } from '../../runtime/machine/index.js';
import { awaitedApprovers } from '../../runtime/presentation/people.js';
import { placeText } from '../../runtime/presentation/places.js';
import { listed } from '../../runtime/presentation/terms.js';
import { includesName, isGroup } from '../../schemas/manifest/people.js';
import type { Request } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { osUser, type StoreOptions } from '../options/common.js';
import { advice, command } from './command.js';

/** `--as` gets a placeholder, not an approver's name, so that pasting the command cannot answer as someone else. */
export function identityFlags(request: Request): string[] {
  const { approvers, within, answers } = request;
  const user = osUser() ?? '';
  const hasAnswered = includesName(
    answers.map(({ by }) => by),
    user,
  );
  if (approvers === undefined || (!barOf(request, { by: user }) && !hasAnswered)) return [];
  const ofGroup = groupFlags(approvers);
  return ofGroup.length > 0 ? [...ofGroup, ...groupFlags(within)] : ['--as', 'NAME', ...groupFlags(within)];
}

/** Nothing unless a group is the only way to match the list. */
function groupFlags(list: readonly string[] = []): string[] {
  const [group] = list;
  return group && list.every(isGroup) ? ['--group', group.replace('@', '')] : [];
}

/** What `delegate` has done, and what is left to do. */
export function delegationLines(request: Request, to: string, store: StoreOptions): string[] {
  const seat = request.delegations?.find((one) => includesName([one.to], to));
  const place = placeText(request);
  const standing = seat
    ? `${to} holds the seat of ${seat.from} at ${place}, and must match ${listed(request.delegable ?? [], 'or')} to use it.`
    : `${to} holds their own seat at ${place}.`;
  const flags = ['--for', to, ...groupFlags(seat ? request.delegable : request.within)];
  return [
    printable(standing),
    `Yet to answer: ${printable(awaitedApprovers(request)?.join(', ') ?? 'anyone')}`,
    '',
    ...advice('They find it with:', command(store, 'pending', [], ...flags)),
  ];
}
