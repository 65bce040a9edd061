import type { FileSet } from './file-set.js';
import { atomically, type Connection } from './format.js';
import { nextStamp, STAMP_TABLE, type StampKind } from './stamps.js';

const FULL_LOG_PAGES = 4000;
const RETRY_PAGES = 100;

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
    if (this.#files.reading.tryTake('exclusive')) this.#startNewLog();
    else if (isNewLog) this.#stamp('opened');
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

  #startNewLog(): void {
    try {
      this.#verify();
      this.#connection.exec(
        `CREATE TABLE IF NOT EXISTS store.${STAMP_TABLE} (key INTEGER PRIMARY KEY, value BLOB) STRICT`,
      );
      this.#stamp('continued');
      this.#stalledAt = this.#countPages().log;
      if (this.#checkpoint()) this.#stalledAt = undefined;
      this.#stamp('opened');
    } finally {
      this.#files.reading.release();
    }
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
  #checkpoint(): boolean {
    const pages = this.#connection.get<Pages>('PRAGMA store.wal_checkpoint(PASSIVE)');
    return pages !== undefined && pages.log >= 0 && pages.log === pages.checkpointed;
  }
}

export function stampPage(connection: Connection): number | undefined {
  const sql = 'SELECT rootpage FROM store.sqlite_schema WHERE name = ?';
  return connection.get<{ rootpage: number }>(sql, STAMP_TABLE)?.rootpage;
}
