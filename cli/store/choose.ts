import { environmentDatabase, requirePath } from '../../runtime/stores/location.js';
import { isPostgresUrl } from '../../runtime/stores/postgres/connection/options.js';
import { STARTING_FOLDER } from '../project/folders.js';

/** The database that a flag or else the environment names, if any. `--temporal` outranks the environment too. */
export async function chosenDatabase(flags: { db?: string; temporal?: string | true }): Promise<string | undefined> {
  if (flags.db !== undefined) return namedDatabase('--db', flags.db);
  const db = flags.temporal === undefined ? environmentDatabase(STARTING_FOLDER) : undefined;
  return db && namedDatabase('REMAND_DB', db);
}

/** A path as it was typed, or a URL with its password. `source` is the flag or variable, for errors. */
export async function namedDatabase(source: string, db: string): Promise<string> {
  if (!isPostgresUrl(db)) return requirePath(source, db);
  const { connectionString } = await import('./postgres.js');
  return connectionString(source, db);
}
