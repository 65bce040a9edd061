import { resolve } from 'node:path';
import { RemandError } from '../errors.js';
import { projectRoot } from '../roots.js';
import { isPostgresUrl } from './postgres/connection/options.js';

// A database is named by a path or by a URL. No error here repeats the name, since it may hold a password.

const CONNECTION_STRING = /:\/\/|(^|[\s;])(host|dbname|password)\s*=/i;

/** Refuses what is plainly not a path, which would otherwise become a new file with a password in its name. */
export function requirePath(source: string, db: string): string {
  if (db.trim() !== '' && !CONNECTION_STRING.test(db)) return db;
  throw new RemandError('option-invalid', `${source}: expected a path, or a URL that starts with postgres://`);
}

/**
 * What `REMAND_DB` names. A path is from the root of the project, so that every subfolder gets the same database. An
 * empty variable is refused: it is usually another one that was unset, and runs would go to a file that nobody keeps.
 */
export function environmentDatabase(from: string = process.cwd()): string | undefined {
  const db = process.env.REMAND_DB?.trim();
  if (db === undefined || isPostgresUrl(db)) return db;
  return resolve(projectRoot(from), requirePath('REMAND_DB', db));
}
