import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type ErrorCode, type ErrorDetails, RemandError } from '../errors.js';

/** An error whose every word may be shown to the person who caused it. */
export class HttpError extends Error {
  readonly status: ContentfulStatusCode;
  readonly code: string;
  readonly details: ErrorDetails;

  constructor(status: ContentfulStatusCode, code: string, message: string, details: ErrorDetails = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.details = details;
  }
}

export const DAMAGED = 'the log of this run cannot be read; "remand show" on the server says why';

/** In place of the engine's own text, which may quote a stored value or a schema. */
export const INCOMPATIBLE = '"remand show" on the server says which stored value does not fit, and what to do';

/** The errors of the engine that are about the call. Any other may name a file or quote a log, so it is not passed on. */
const STATUSES: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  'option-invalid': 400,
  'request-ambiguous': 400,
  'not-approver': 403,
  'request-unknown': 404,
  'run-unknown': 404,
  'already-answered': 409,
  'artifact-changed': 409,
  'claim-invalid': 409,
  'delegation-refused': 409,
  'in-doubt': 409,
  'nothing-to-resolve': 409,
  'nothing-to-retry': 409,
  'request-claimed': 409,
  'request-closed': 409,
  'run-conflict': 409,
  'run-ended': 409,
  'run-pruned': 410,
  'answer-invalid': 422,
  'input-invalid': 422,
  'message-invalid': 422,
};

export function httpErrorOf(thrown: unknown): HttpError {
  if (thrown instanceof HttpError) return thrown;
  const code = thrown instanceof RemandError ? thrown.code : 'unexpected';
  if (thrown instanceof RemandError) {
    const status = STATUSES[thrown.code];
    if (status) return new HttpError(status, code, thrown.message, thrown.details);
  }
  if (code === 'run-damaged') return new HttpError(500, code, DAMAGED);
  if (code === 'value-incompatible') return new HttpError(409, code, `the run is stopped: ${INCOMPATIBLE}`);
  if (code === 'migration-needed') {
    return new HttpError(409, code, 'the workflow has changed, so this needs "remand migrate" on the server first');
  }
  if (code === 'outcome-unknown') {
    return new HttpError(504, code, 'the engine did not confirm this in time, and it is safe to send it again');
  }
  if (code === 'store-unavailable' || code === 'engine-closed') {
    return new HttpError(503, code, 'the runs cannot be reached just now, so try again in a moment');
  }
  return new HttpError(500, code, 'the server could not do this, and its log says why');
}
