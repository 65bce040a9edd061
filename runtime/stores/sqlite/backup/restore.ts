import { existsSync, realpathSync, renameSync } from 'node:fs';
import { RemandError } from '../../../errors.js';
import { Database, type Format } from '../database.js';
import { isDamage } from '../file/errors.js';
import { replacedName } from '../file/file-set.js';
import { RUNS_FORMAT } from '../format.js';
import { INBOX_FORMAT } from '../inbox-database.js';
import { type DatabaseFiles, withBackup, writeBackup } from './archive.js';
import { type RestoredInbox, restoreInbox, salvageRevocations } from './inbox.js';
import { isWhole } from './rows.js';
import { type RestoredRuns, restoreRuns, salvagePruned, salvageRuns } from './runs.js';

export interface Restoration {
  /** Absent for a plain copy of a database. */
  readonly takenAt?: string;
  readonly runs: RestoredRuns;
  /** Absent for a plain copy, which has no tokens, and leaves them as they are. */
  readonly tokens?: RestoredInbox;
  /** A backup of what was there, unless nothing was. */
  readonly replaced?: string;
  /** Where files went that were too damaged to restore into. A process that had one open must be restarted. */
  readonly damaged: readonly string[];
}

/**
 * Writes a backup's contents into the live databases, as any other writer would, so workers need not stop. They wait
 * from the moment that what is there is saved until it has been replaced.
 */
export function restoreBackup(file: string, target: DatabaseFiles, { rewindAll = false } = {}): Restoration {
  return withBackup(file, target.runs, (backup) => {
    const salvaged: RestoredRuns['kept'][number][] = [];
    const savedInbox = backup.inbox;
    const damaged = [
      setAsideIfDamaged(
        target.runs,
        RUNS_FORMAT,
        (database) => rewindAll || salvaged.push(...salvageRuns(database, backup.runs)),
        (database) => rewindAll || salvagePruned(database, backup.runs),
      ),
      setAsideIfDamaged(
        target.inbox,
        INBOX_FORMAT,
        (database) => savedInbox && salvageRevocations(database, savedInbox),
      ),
    ].filter((path) => path !== undefined);
    const replaced = [target.runs, target.inbox].some(existsSync) ? replacedName(target.runs) : undefined;

    const { runs, tokens } = inTransaction(target.runs, RUNS_FORMAT, (liveRuns) =>
      inTransaction(target.inbox, INBOX_FORMAT, (liveInbox) => {
        if (replaced) writeBackup(target, replaced);
        const runs = restoreRuns(liveRuns, backup.runs, rewindAll);
        return { runs, tokens: savedInbox && restoreInbox(liveInbox, savedInbox, runs.revived) };
      }),
    );
    const kept = [...runs.kept, ...salvaged];
    const restored = runs.restored - salvaged.length;
    return { takenAt: backup.takenAt, runs: { ...runs, restored, kept }, tokens, replaced, damaged };
  });
}

function inTransaction<Result>(path: string, format: Format, work: (database: Database) => Result): Result {
  const database = new Database(path, format);
  try {
    return database.transaction(() => work(database));
  } finally {
    database.close();
  }
}

/** Gives the file's new name. Another program's database, or one of a newer release, is refused. */
function setAsideIfDamaged(
  path: string,
  format: Format,
  ...salvages: ((database: Database) => void)[]
): string | undefined {
  if (!existsSync(path)) return undefined;
  let database: Database | undefined;
  try {
    database = new Database(path, format);
    if (isWhole(database)) return undefined;
  } catch (thrown) {
    const isGarbage = thrown instanceof RemandError && thrown.code === 'store-foreign' && thrown.cause !== undefined;
    if (!isGarbage && !isDamage(thrown)) throw thrown;
  } finally {
    database?.close();
  }
  for (const salvage of salvages) salvageFrom(path, format, salvage);
  const real = realpathSync(path);
  const name = `${replacedName(real)}.damaged`;
  for (const suffix of ['', '-wal']) if (existsSync(real + suffix)) renameSync(real + suffix, name + suffix);
  return name;
}

function salvageFrom(path: string, format: Format, salvage: (database: Database) => void): void {
  let database: Database | undefined;
  try {
    database = new Database(path, format);
    salvage(database);
  } catch {
    // What it cannot show is reported as uncertain.
  } finally {
    database?.close();
  }
}
