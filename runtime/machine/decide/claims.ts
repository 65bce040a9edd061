import { isOpen } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import type { RequestState } from '../state.js';
import { closedError, findRequest } from '../views/request.js';
import type { Turn } from './turn.js';

export function claim(turn: Turn, { requestId, by, tokenDigest, forMs }: CommandOf<'claim'>): void {
  const request = findRequest(turn.state, requestId);
  if (!isOpen(request)) throw closedError(turn.state, request);
  if (request.claim?.tokenDigest === tokenDigest) return;
  checkClaim(request, undefined);
  const { label, item } = request.opened;
  turn.emit({ type: 'request-claimed', requestId, label, item, by, tokenDigest, expiresAt: turn.after(forMs) });
}

/** Releasing a claim that has already ended is harmless, unless someone else holds the request now. */
export function release(turn: Turn, { requestId, tokenDigest }: CommandOf<'release'>): void {
  const request = findRequest(turn.state, requestId);
  if (!request.claim) return;
  checkClaim(request, tokenDigest);
  const { label, item } = request.opened;
  turn.emit({ type: 'request-released', requestId, label, item, expired: false });
}

export function checkClaim({ claim: held, opened }: RequestState, tokenDigest: string | undefined): void {
  if (held?.tokenDigest === tokenDigest) return;
  const { requestId } = opened;
  if (!held) throw new RemandError('claim-invalid', `that claim on request ${requestId} has ended, or never was`);
  throw new RemandError('request-claimed', `request ${requestId} is claimed by ${held.by} until ${held.expiresAt}`);
}
