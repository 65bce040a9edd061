import { couldBeIdentifier } from '../../../schemas/run/answers.js';
import { printable } from '../../../schemas/values/text.js';
import { RemandError } from '../../errors.js';
import type { RequestAddress, Store } from '../store.js';

/** The fewest characters of its id by which a request is found. */
const SHORTEST_PREFIX = 4;

export function unknownRun(runId: string): RemandError {
  return new RemandError('run-unknown', `there is no run ${printable(runId.slice(0, 200))}`);
}

function unknownRequest(requestId: string): RemandError {
  return new RemandError('request-unknown', `there is no request ${printable(requestId.slice(0, 200))}`);
}

/** Text that could never have been given as an id names nothing, and never reaches a store, which might cut it short. */
function parseId(kind: 'run' | 'request', given: unknown, unknown: (id: string) => RemandError): string {
  if (typeof given !== 'string') throw new RemandError('option-invalid', `expected the id of a ${kind}, as a string`);
  const id = given.trim();
  if (!couldBeIdentifier(id)) throw unknown(given);
  return id;
}

export function parseRunId(given: unknown): string {
  return parseId('run', given, unknownRun);
}

/** A call that changes a request takes only its whole id. */
export async function locateRequest(store: Store, given: unknown): Promise<RequestAddress> {
  const id = parseId('request', given, unknownRequest);
  const found = id.length < SHORTEST_PREFIX ? [] : await store.findRequests(id);
  const address = found.find((other) => other.id === id);
  if (!address) throw unknownRequest(id);
  return address;
}

export async function locateRequestByPrefix(store: Store, given: unknown): Promise<RequestAddress> {
  const prefix = parseId('request', given, unknownRequest);
  const found = prefix.length < SHORTEST_PREFIX ? [] : await store.findRequests(prefix.toLowerCase());
  if (found.length > 1) {
    const ids = found.map(({ id }) => id).join(', ');
    throw new RemandError('request-ambiguous', `more than one request starts with ${prefix}: ${ids}`);
  }
  if (!found[0]) throw unknownRequest(prefix);
  return found[0];
}
