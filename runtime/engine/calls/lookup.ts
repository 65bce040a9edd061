import type { Request } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import { awaits } from '../../machine/index.js';
import type { RequestFilter } from '../api.js';

/** The fewest characters of its id by which a request is found. */
export const SHORTEST_PREFIX = 4;

export function unknownRun(runId: string): RemandError {
  return new RemandError('run-unknown', `there is no run ${runId.slice(0, 200)}`);
}

export function unknownRequest(requestId: string): RemandError {
  return new RemandError('request-unknown', `there is no request ${requestId.slice(0, 200)}`);
}

/** The request whose id starts as given, if there is one. Throws if there are more. */
export function oneRequest<Found extends { id: string }>(given: string, found: readonly Found[]): Found | undefined {
  if (found.length <= 1) return found[0];
  const ids = found.slice(0, 5).map(({ id }) => id);
  throw new RemandError('request-ambiguous', `more than one request starts with ${given}: ${ids.join(', ')}`);
}

/** Whether a listing with this filter shows the request. */
export function fitsFilter(request: Request, { for: by, groups, workflow }: RequestFilter): boolean {
  if (request.state !== 'pending' && request.state !== 'claimed') return false;
  return (workflow ?? request.workflow) === request.workflow && (by === undefined || awaits(request, { by, groups }));
}
