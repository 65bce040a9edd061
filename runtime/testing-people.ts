import { includesName, isGroup, type Person } from '../schemas/manifest/people.js';
import type { Request } from '../schemas/run/views.js';
import { barOf } from './machine/index.js';
import { awaitedApprovers } from './presentation/people.js';

const TESTER = 'tester';

/**
 * Who gives an answer that a test has not signed: the tester, unless the request is put to named people. Then it is the
 * next of those that it waits for, in a group that `within` or `delegable` asks of them.
 */
export function defaultPerson(request: Request, groups: Person['groups']): Person {
  const tester = { by: TESTER, groups };
  if (!barOf(request, tester)) return tester;
  const by = awaitedApprovers(request)?.find((name) => !isGroup(name));
  if (by === undefined) return tester;
  const standsIn = request.delegations?.some(({ to }) => includesName([to], by));
  const group = (standsIn ? request.delegable : request.within)?.find(isGroup);
  return { by, groups: groups ?? (group === undefined ? undefined : [group.slice(1)]) };
}
