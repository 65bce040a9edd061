import type { FileSet } from './file-set.js';
import { atomically, type Connection } from './format.js';
import { nextStamp, STAMP_TABLE, type StampKind } from './stamps.js';

const FULL_LOG_PAGES = 4000;
const RETRY_PAGES = 100;
/** With less than this share of a file free, new runs soon fill it, and it is not worth writing anew. */
const WORTH_REWRITING = 0.25;

interface Pages {
  readonly log: number;
  readonly checkpointed: number;
}

/**
 * Moves the log into the file, in SQLite's stead: a checkpoint must wait for our own readers' lock, and have a new stamp
 * on each side of it. Whoever calls this has the `writing` lock.
 */
export class Checkpoints {
  readonly #connection: Connection;
  readonly #files: FileSet;
  readonly #verify: () => void;
  /** After a checkpoint that could not finish: the length of the log then. */
  #stalledAt: number | undefined;

  /** `verify` throws if the file is no longer the one that the log was written for. */
  constructor(connection: Connection, files: FileSet, verify: () => void) {
    this.#connection = connection;
    this.#files = files;
    this.#verify = verify;
  }

  /** The first write also changes the file itself, so that no copy taken earlier can pass for it. */
  beforeWrite(fileStamp: StampKind | undefined): void {
    const { log, checkpointed } = this.#countPages();
    const isNewLog = log === checkpointed;
    const isResting = this.#stalledAt !== undefined && log >= this.#stalledAt && log < this.#stalledAt + RETRY_PAGES;
    if (!isNewLog && (isResting || (fileStamp === 'continued' && log < FULL_LOG_PAGES))) return;
    if (!this.#startNewLog() && isNewLog) this.#stamp('opened');
  }

  /** A file only becomes shorter at a checkpoint. Gives false if a reader was in the way. */
  shrink(): boolean {
    const isDone = this.#startNewLog(() => {
      if (!this.#checkpoint('TRUNCATE') || !this.#needsRewriting()) return;
      // This moves the stamp to another page, so a file that was killed in the next checkpoint might have none. But the
      // log is empty now, and one that begins with no stamp is applied to whatever file it lies beside.
      this.#connection.exec('PRAGMA store.auto_vacuum = INCREMENTAL; VACUUM store');
      this.#stamp('continued');
      this.#checkpoint('TRUNCATE');
    });
    return isDone && this.#stalledAt === undefined;
  }

  /** Before SQLite closes the file, and merges the log by itself. */
  beforeLastClose(): void {
    if (this.#countPages().log > 0) this.#stamp('closed');
  }

  /** Gives false if some of the log is still not in the file. */
  mergeLog(): boolean {
    this.#stamp('closed');
    return this.#files.reading.hold('exclusive', () => this.#checkpoint());
  }

  /** `whenMerged` is called while all is in the file itself. Gives false, having done nothing, if someone is reading. */
  #startNewLog(whenMerged?: () => void): boolean {
    if (!this.#files.reading.tryTake('exclusive')) return false;
    try {
      this.#verify();
      this.#connection.exec(
        `CREATE TABLE IF NOT EXISTS store.${STAMP_TABLE} (key INTEGER PRIMARY KEY, value BLOB) STRICT`,
      );
      this.#stamp('continued');
      this.#stalledAt = this.#countPages().log;
      if (this.#checkpoint()) {
        this.#stalledAt = undefined;
        whenMerged?.();
      }
      this.#stamp('opened');
      return true;
    } finally {
      this.#files.reading.release();
    }
  }

  /** Release 0.1.0 made its files without `auto_vacuum`, which takes effect only when a file is written anew. */
  #needsRewriting(): boolean {
    const read = (name: string): number =>
      this.#connection.get<Record<string, number>>(`PRAGMA store.${name}`)?.[name] ?? 0;
    return read('auto_vacuum') === 0 && read('freelist_count') >= WORTH_REWRITING * read('page_count');
  }

  #stamp(kind: StampKind): void {
    const connection = this.#connection;
    atomically(connection, 'BEGIN IMMEDIATE', () => {
      if (stampPage(connection) === undefined) return;
      const previous = connection.get<{ value: Uint8Array }>(`SELECT value FROM store.${STAMP_TABLE}`)?.value;
      const schemaVersion = connection.get<{ schema_version: number }>('PRAGMA store.schema_version')?.schema_version;
      connection.get(`REPLACE INTO store.${STAMP_TABLE} VALUES (1, ?)`, nextStamp(kind, schemaVersion ?? 0, previous));
    });
  }

  #countPages(): Pages {
    return this.#connection.get('PRAGMA store.wal_checkpoint(NOOP)') ?? { log: 0, checkpointed: 0 };
  }

  /** Another program that is reading the file may keep this from finishing. */
  #checkpoint(mode: 'PASSIVE' | 'TRUNCATE' = 'PASSIVE'): boolean {
    const pages = this.#connection.get<Pages & { busy: number }>(`PRAGMA store.wal_checkpoint(${mode})`);
    return pages?.busy === 0 && pages.log >= 0 && pages.log === pages.checkpointed;
  }
}

export function stampPage(connection: Connection): number | undefined {
  const sql = 'SELECT rootpage FROM store.sqlite_schema WHERE name = ?';
  return connection.get<{ rootpage: number }>(sql, STAMP_TABLE)?.rootpage;
}
