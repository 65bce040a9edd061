import type { Manifest, ManifestNode } from '../../schemas/manifest/manifest.js';
import { includesName, isApprover } from '../../schemas/manifest/people.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { barOf, seatHeldBy, seatOf } from '../machine/index.js';
import { isStarterOf, personOf, type Viewer } from './identity.js';

// Who may act on a run over HTTP. An operator may do all of it, and only an operator retries, resolves or abandons.
// None of these rights lets anyone read more. Who reads what is in visibility.ts.

export function mayStart(viewer: Viewer, { starters }: Manifest): boolean {
  return viewer.operator || isAmong(starters, viewer);
}

export function maySend(viewer: Viewer, node: ManifestNode | undefined): boolean {
  return viewer.operator || (node?.kind === 'wait' && isAmong(node.senders, viewer));
}

export function mayCancel(viewer: Viewer, run: Pick<Run, 'startedBy'>): boolean {
  return viewer.operator || isStarterOf(run, viewer);
}

/** The seat that this person may hand on: one that they hold, or their own, even while someone else holds it. */
export function ownSeat(viewer: Viewer, request: Request): string | undefined {
  const person = personOf(viewer);
  const holders = request.delegations?.map(({ to }) => to) ?? [];
  if (includesName(holders, viewer.name)) return seatHeldBy(request, person);
  const bar = barOf(request, person);
  return bar === undefined || bar === 'delegated' ? seatOf(request, viewer.name) : undefined;
}

/** Unlike with `approvers`, no list means nobody. */
function isAmong(callers: Manifest['starters'], viewer: Viewer): boolean {
  return callers === 'anyone' || isApprover(callers ?? [], personOf(viewer));
}
