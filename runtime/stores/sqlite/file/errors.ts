import { messageOf, RemandError } from '../../../errors.js';

const SQLITE_CORRUPT = 11;
const RESTORE = '"remand restore" puts a backup in its place';
const NOT_WRITABLE = /readonly database|unable to open|EACCES|EPERM|EROFS|EISDIR/;

export function storeError(path: string, cause: unknown): RemandError {
  return new RemandError('store-unavailable', `cannot use the database ${path}: ${explain(cause)}`, {}, { cause });
}

function explain(cause: unknown): string {
  const reason = messageOf(cause);
  if (isDamage(cause)) return `it is damaged (${RESTORE})`;
  if (isNotWritable(cause)) return `${reason} (it must be a file that you may write, in a folder that you may write)`;
  return /I\/O error/.test(reason) ? `${reason} (is the disk full?)` : reason;
}

/** It has a `cause` if the file is no SQLite database at all, which is also how the worst damage looks. */
export function foreignError(path: string, cause?: unknown): RemandError {
  const message = `${path} is not a database of Remand's, and was left as it is`;
  if (cause === undefined) return new RemandError('store-foreign', message);
  return new RemandError('store-foreign', `${message} (if it was one, ${RESTORE})`, {}, { cause });
}

export function isNotWritable(thrown: unknown): boolean {
  return NOT_WRITABLE.test(messageOf(thrown));
}

/** Begins the error of a trigger with which `remand copy` has closed a file. The driver does not always give a code. */
export const FENCED = 'it is closed: ';

/** The file's own bytes are at fault, and not the disk, a permission or another process. */
export function isDamage(thrown: unknown): boolean {
  if (!(thrown instanceof Error)) return false;
  return ('errcode' in thrown && Number(thrown.errcode) % 256 === SQLITE_CORRUPT) || isDamage(thrown.cause);
}
