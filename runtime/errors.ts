import type { Change } from '../schemas/changes/change.js';
import type { Request } from '../schemas/run/views.js';

export type ErrorCode =
  | 'option-invalid'
  | 'input-invalid'
  | 'answer-invalid'
  | 'message-invalid'
  | 'starter-required'
  | 'run-unknown'
  | 'run-conflict'
  | 'run-ended'
  | 'run-damaged'
  | 'run-pruned'
  | 'prune-unsupported'
  | 'nothing-to-retry'
  | 'in-doubt'
  | 'nothing-to-resolve'
  | 'request-unknown'
  | 'request-ambiguous'
  | 'request-closed'
  | 'request-claimed'
  | 'claim-invalid'
  | 'not-approver'
  | 'already-answered'
  | 'delegation-refused'
  | 'artifact-changed'
  | 'workflow-unknown'
  | 'handler-missing'
  | 'output-stale'
  | 'migration-needed'
  | 'migration-refused'
  | 'migration-weakens'
  | 'value-incompatible'
  | 'store-foreign'
  | 'store-newer'
  | 'store-moved'
  | 'store-in-use'
  | 'store-unavailable'
  | 'engine-closed'
  | 'outcome-unknown'
  | 'dependency-missing';

export interface ErrorDetails {
  /** The fields at fault, as dotted paths such as `form.amount`. */
  issues?: { path: string; message: string }[];
  /** For an answer that lost: the request as it stands, with the answers that won. */
  request?: Request;
  /** For a no that lost: its note still reached the step that will be redone. */
  noteKept?: boolean;
  /** For a migration that would weaken a control: all that it would change. */
  changes?: Change[];
}

const BRAND = Symbol.for('remand.error');

/** A call that was refused. What goes wrong inside a run is data instead: see `run.failures`. */
export class RemandError extends Error {
  override readonly name = 'RemandError';
  readonly code: ErrorCode;
  readonly details: ErrorDetails;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.details = details;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** A loader may bring in a second copy of this package, whose errors must be recognised too. */
  static override [Symbol.hasInstance](value: unknown): value is RemandError {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}

/** Never throws, whatever was thrown. An error without a message is known by its name. */
export function messageOf(thrown: unknown): string {
  try {
    const message: unknown = Reflect.get(Object(thrown), 'message');
    return typeof message === 'string' && message !== '' ? message : String(thrown);
  } catch {
    return 'a value that cannot be shown as text';
  }
}
