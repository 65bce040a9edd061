import { messageOf, RemandError } from '../../../errors.js';
import { SILENCE } from './watchdog.js';

/** Which database and schema, and as whom. It never holds a password. */
export interface Place {
  /** Such as `postgres://app@db.example.com:5432/shop`. */
  readonly name: string;
  readonly database: string;
  readonly user: string;
  readonly schema: string;
}

export const SQLSTATE = {
  serializationFailure: '40001',
  deadlock: '40P01',
  notPermitted: '42501',
  readOnly: '25006',
  duplicateTable: '42P07',
  /** Our own, from a database that `remand copy` has closed. */
  moved: 'RM001',
} as const;

/** The connection broke, the server is stopping, starting or full, or a failover has made it a standby. */
const LOST = /^(08...|57P0[1-5]|25P03|53300|25006)$/;

const NO_PASSWORD = /^SASL: .*client password must be/;

/** The server's code for an error, also through the `RemandError` that it caused. Nothing for an error of the network. */
export function sqlState(thrown: unknown): string | undefined {
  if (!(thrown instanceof Error)) return undefined;
  return 'severity' in thrown && 'code' in thrown ? String(thrown.code) : sqlState(thrown.cause);
}

export function isLost(thrown: unknown): boolean {
  return LOST.test(sqlState(thrown) ?? '08006');
}

/** It has been waited for long enough. */
export function isSilence(thrown: unknown): boolean {
  return thrown instanceof RemandError && Object(thrown.cause).code === SILENCE;
}

/** The server is there, but starting or full. */
export function isBusy(thrown: unknown): boolean {
  return /^(57P03|53300)$/.test(sqlState(thrown) ?? '');
}

/** The server would not take some value, and stored nothing. The rest of a batch is not at fault. */
export function isRefusal(thrown: unknown): boolean {
  return /^(22|23|54)/.test(sqlState(thrown) ?? '');
}

/** The server undid the work only because of another transaction. */
export function isConflict(thrown: unknown): boolean {
  const state = sqlState(thrown);
  return state === SQLSTATE.serializationFailure || state === SQLSTATE.deadlock;
}

/** The driver has no password for a server that asks for one, or the server has refused it. */
export function lacksPassword(thrown: unknown): boolean {
  return sqlState(thrown) === '28P01' || NO_PASSWORD.test(messageOf(thrown));
}

export function unavailableError(place: Place, thrown: unknown): RemandError {
  const cause = safeCause(thrown);
  if (sqlState(cause) === SQLSTATE.moved) return new RemandError('store-moved', cause.message, {}, { cause });
  const advice = sqlState(cause) === SQLSTATE.notPermitted ? `. ${grants(place, cause.message)}` : '';
  const reason = NO_PASSWORD.test(cause.message)
    ? 'it asks for a password: put one in the URL, or in PGPASSWORD'
    : cause.message;
  const message = `cannot use the database ${place.name}: ${reason}${advice}`;
  return new RemandError('store-unavailable', message, {}, { cause });
}

export function unknownOutcomeError(place: Place, thrown: unknown): RemandError {
  const cause = safeCause(thrown);
  const message = `the database ${place.name} was lost during a write, which may or may not be stored (${cause.message}): it is safe to repeat the call (a start only if it was given an id)`;
  return new RemandError('outcome-unknown', message, {}, { cause });
}

/** The driver's errors can hold the client, and so its password, or the values of a row. */
function safeCause(thrown: unknown): Error {
  const reason: unknown = thrown instanceof AggregateError ? thrown.errors[0] : thrown;
  const { code, severity } = Object(reason);
  return Object.assign(new Error(messageOf(reason)), code && { code }, severity && { severity });
}

function grants({ database, user, schema }: Place, reason: string): string {
  const [inDatabase, toUser] = [database, user].map((name) => `"${name.replaceAll('"', '""')}"`);
  if (/for database/.test(reason))
    return `Have an administrator run: CREATE SCHEMA "${schema}" AUTHORIZATION ${toUser}; (or GRANT CREATE ON DATABASE ${inDatabase} TO ${toUser};)`;
  if (/must be owner/.test(reason)) return 'Its tables need an upgrade: open it once as the role that owns them';
  return `Have an administrator run: GRANT USAGE ON SCHEMA "${schema}" TO ${toUser}; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA "${schema}" TO ${toUser}; (and, only if this role is to make the tables, GRANT CREATE ON SCHEMA "${schema}" TO ${toUser};)`;
}

/** The server could not be reached, and nothing was stored. */
export function isOutage(thrown: unknown): boolean {
  return thrown instanceof RemandError && thrown.code === 'store-unavailable' && isLost(thrown);
}
