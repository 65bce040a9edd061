import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, RemandError } from '../../runtime/errors.js';
import type { DatabaseFiles } from '../../runtime/stores/sqlite/backup/archive.js';
import type { StoreOptions } from '../options/common.js';
import { CommandError, usageError } from '../process/exit.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { databasePath, inboxDatabase, postgresUrl } from './engine.js';

/** The backup that a command names, and the databases that it is of. */
export function backupFiles(name: string, store: StoreOptions): { file: string; databases: DatabaseFiles } {
  if ((store.temporal ?? store.namespace ?? store.taskQueue) !== undefined)
    throw usageError("runs on Temporal are kept in its server's database, and are backed up and restored with that");
  if (postgresUrl(store) !== undefined)
    throw usageError(
      "runs on Postgres are backed up and restored with that database, as by pg_dump --schema and pg_restore; to bring in a SQLite file's runs, use remand copy",
    );
  const file = resolve(STARTING_FOLDER, name);
  const databases = { runs: databasePath(store), inbox: inboxDatabase(store) };
  const found = asFileError(`cannot use ${file}`, () => statSync(file, { throwIfNoEntry: false }));
  if (found && !found.isFile()) throw usageError(`${file} is not a file: name the backup itself`);
  for (const path of Object.values(databases).flatMap((path) => [path, `${path}-wal`, `${path}-shm`])) {
    const own = statSync(path, { throwIfNoEntry: false });
    if (path === file || (found && own?.ino === found.ino && own.dev === found.dev))
      throw usageError(`${file} is part of the database itself, not a backup`);
  }
  return { file, databases };
}

/** Words what the file system refuses. */
export function asFileError<Result>(what: string, action: () => Result): Result {
  try {
    return action();
  } catch (thrown) {
    if (thrown instanceof RemandError || !(thrown instanceof Error && 'syscall' in thrown)) throw thrown;
    throw new CommandError('file-unavailable', `${what}: ${messageOf(thrown)}`);
  }
}
