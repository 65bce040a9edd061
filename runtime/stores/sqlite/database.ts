import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type StatementSyncInstance } from '@photostructure/sqlite';
import { messageOf, RemandError } from '../../errors.js';

export const IN_MEMORY = ':memory:';

/** What kind of file this is, and how a new one is laid out. */
export interface Format {
  readonly applicationId: number;
  readonly version: number;
  /** The statements that make its tables and indexes, each named as `store.<name>`. */
  readonly tables: string;
  /** Under `n`, the statements that take a file from format `n` to `n + 1`. */
  readonly upgrades?: Readonly<Record<number, string>>;
}

type Parameter = string | number | null | Uint8Array;

const BUSY_TIMEOUT_MS = 30_000;
const READ_ONLY = /readonly database|unable to open/;
const OWNER_WRITES = 0o200;
const BLANK = 0;
const UNBINDABLE = /[\0\p{Surrogate}]/u;

/**
 * A durable SQLite file that many processes share. Every failure of it is a `RemandError`.
 *
 * The file is attached, as `store`, to a connection in memory. The driver cannot finalize statements, so closing a
 * connection would leave its file open and its log unmerged until a garbage collection; detaching does not.
 */
export class Database {
  readonly path: string;
  readonly #format: Format;
  readonly #connection = new DatabaseSync(IN_MEMORY, { timeout: BUSY_TIMEOUT_MS });
  readonly #statements = new Map<string, StatementSyncInstance>();
  #isAttached = false;
  #attachments = 0;
  #isReadOnly = false;

  constructor(path: string, format: Format) {
    this.path = path;
    this.#format = format;
    this.#attempt(() => this.#attach());
  }

  /** The caller names the type of the rows: the tables are strict, so SQLite enforces it. */
  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#attempt(() => this.#prepare(sql).all(...parameters.map(bindable)));
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#attempt(() => this.#prepare(sql).get(...parameters.map(bindable)));
  }

  /** Returns the key of the row that was inserted, if any. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#attempt(() => Number(this.#prepare(sql).run(...parameters.map(bindable)).lastInsertRowid));
  }

  /** Differs from its last value if anyone else may have written since. */
  version(): number {
    const version = this.get<{ data_version: number }>('PRAGMA store.data_version')?.data_version ?? Number.NaN;
    // SQLite counts afresh each time that the file is attached.
    return this.#attachments * 2 ** 32 + version;
  }

  /** One atomic write, on disk before this returns. */
  transaction<Result>(work: () => Result): Result {
    try {
      // Only by opening it afresh does SQLite notice a file that has become writable again.
      if (this.#isReadOnly) this.#detach();
      this.run('BEGIN IMMEDIATE');
      const result = work();
      this.run('COMMIT');
      return result;
    } catch (thrown) {
      this.#rollBack();
      this.#isReadOnly ||= this.path !== IN_MEMORY && READ_ONLY.test(messageOf(thrown));
      throw thrown;
    }
  }

  close(): void {
    if (!this.#connection.isOpen) return;
    this.#detach();
    this.#connection.close();
  }

  #prepare(sql: string): StatementSyncInstance {
    if (!this.#isAttached) this.#attach();
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#connection.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #attach(): void {
    const connection = this.#connection;
    if (!connection.isOpen) throw new RemandError('engine-closed', 'the engine has been closed');
    if (this.path !== IN_MEMORY) this.#makeWay();
    connection.prepare('ATTACH ? AS store').run(this.path);
    this.#isAttached = true;
    this.#attachments++;
    try {
      connection.exec('PRAGMA store.synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 4000');
      connection.exec('BEGIN');
      const version = this.#storedVersion();
      connection.exec('COMMIT');
      if (version === BLANK) this.#startLog();
      if (version < this.#format.version) this.#upgrade(version);
    } catch (thrown) {
      this.#rollBack();
      this.#detach();
      throw thrown;
    }
  }

  #makeWay(): void {
    // Runs hold people's data, so a folder made for them is closed to other users.
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o770 });
    const file = statSync(this.path, { throwIfNoEntry: false });
    // SQLite takes a file of one byte for an empty one, and would write over it.
    if (file?.isFile() && file.size === 1) throw this.#foreign();
    this.#isReadOnly = file !== undefined && !(file.mode & OWNER_WRITES);
    if (!file || this.#isReadOnly) return;
    // Reading a read-only database leaves read-only companions, which would keep it so after it has been mended.
    for (const path of [`${this.path}-wal`, `${this.path}-shm`]) {
      const companion = statSync(path, { throwIfNoEntry: false });
      if (companion && companion.uid === process.geteuid?.() && !(companion.mode & OWNER_WRITES))
        chmodSync(path, file.mode);
    }
  }

  #rollBack(): void {
    if (this.#connection.isOpen && this.#connection.isTransaction) this.#connection.exec('ROLLBACK');
  }

  #detach(): void {
    if (this.#isAttached) this.#connection.exec('DETACH store');
    this.#isAttached = false;
  }

  /** Throws, having written nothing, if the file is not one that this release may use. */
  #storedVersion(): number {
    const read = (sql: string): unknown => Object.values(this.#connection.prepare(sql).get())[0];
    const applicationId = read('PRAGMA store.application_id');
    const version = Number(read('PRAGMA store.user_version'));
    if (applicationId === 0 && version === 0 && read('SELECT count(*) FROM store.sqlite_schema') === 0) return BLANK;
    if (applicationId !== this.#format.applicationId || version <= BLANK) throw this.#foreign();
    if (version <= this.#format.version) return version;
    const message = `${this.path} has format ${version}, and this release of Remand reads up to ${this.#format.version}: upgrade Remand`;
    throw new RemandError('store-newer', message);
  }

  #startLog(): void {
    const connection = this.#connection;
    // A commit writes whole pages, and most commits change a few short rows in each of several.
    connection.exec('PRAGMA store.page_size = 1024');
    // Changing the journal mode does not wait for other processes that are making the same file.
    for (const deadline = performance.now() + BUSY_TIMEOUT_MS; ; ) {
      try {
        connection.exec('PRAGMA store.journal_mode = WAL');
        break;
      } catch (thrown) {
        if (!/locked/.test(messageOf(thrown)) || performance.now() > deadline) throw thrown;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      }
    }
  }

  #upgrade(seen: number): void {
    const connection = this.#connection;
    const { applicationId, version, tables, upgrades } = this.#format;
    try {
      connection.exec('BEGIN IMMEDIATE');
      // Another process may have done it while this one waited for the lock.
      const stored = this.#storedVersion();
      if (stored === BLANK) connection.exec(`${tables}; PRAGMA store.application_id = ${applicationId}`);
      for (let from = stored; stored !== BLANK && from < version; from++) {
        const statements = upgrades?.[from];
        if (statements === undefined) throw new Error(`there is no upgrade from format ${from}`);
        connection.exec(statements);
      }
      if (stored < version) connection.exec(`PRAGMA store.user_version = ${version}`);
      connection.exec('COMMIT');
    } catch (cause) {
      if (seen === BLANK || cause instanceof RemandError) throw cause;
      const reason = `it must be upgraded from format ${seen} to ${version}, which failed: ${messageOf(cause)}`;
      throw storeError(this.path, new Error(reason, { cause }));
    }
  }

  #attempt<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (thrown) {
      if (thrown instanceof RemandError) throw thrown;
      if (/not a database/.test(messageOf(thrown))) throw this.#foreign();
      if (/cannot store BLOB value in TEXT/.test(messageOf(thrown)))
        throw new RemandError('input-invalid', 'a name or an id cannot hold a NUL character or a lone surrogate');
      throw storeError(this.path, thrown);
    }
  }

  #foreign(): RemandError {
    return new RemandError('store-foreign', `${this.path} is not a database of Remand's, and was left as it is`);
  }
}

/**
 * The driver cuts text at a NUL and replaces a lone surrogate, so two texts would become one. Bound as bytes, such a
 * text equals no stored text, and a strict table refuses it.
 */
function bindable(parameter: Parameter): Parameter {
  return typeof parameter === 'string' && UNBINDABLE.test(parameter) ? Buffer.from(parameter) : parameter;
}

export function storeError(path: string, cause: unknown): RemandError {
  const reason = messageOf(cause);
  const hint = /I\/O error/.test(reason)
    ? ' (is the disk full?)'
    : READ_ONLY.test(reason)
      ? ' (it must be a file that you may write, in a folder that you may write)'
      : '';
  return new RemandError('store-unavailable', `cannot use the database ${path}: ${reason}${hint}`, {}, { cause });
}
