import type { StatementSyncInstance } from '@photostructure/sqlite';
import { messageOf, RemandError } from '../../errors.js';
import { Attachment, copyAttached, dataVersion } from './file/attachment.js';
import { FENCED, foreignError, isNotWritable, storeError } from './file/errors.js';
import { atomically, BLANK, type Connection, type Format, type Parameter, upgrade } from './file/format.js';
import { BUSY_TIMEOUT_MS } from './file/lock.js';
import { sqlite } from './native.js';

export { type Format, storeError };

export const IN_MEMORY = ':memory:';

const UNBINDABLE = /[\0\p{Surrogate}]/u;
const ONLY_READS = /^\s*(SELECT|PRAGMA [^=]*$|WITH(?!.*\b(INSERT|UPDATE|DELETE)\b))/is;

/** A program that ends without closing its engine must still leave one whole file. */
const unclosed = new Set<() => void>();
process.on('exit', () => {
  for (const detach of unclosed) detach();
});

/**
 * A durable SQLite file that many processes share. Every failure of it is a `RemandError`.
 *
 * The file is attached, as `store`, to a connection in memory. The driver cannot finalize statements, so closing a
 * connection would leave its file open and its log unmerged until a garbage collection; detaching does not.
 */
export class Database {
  readonly path: string;
  readonly #format: Format;
  readonly #upgrades: boolean;
  readonly #driver = new (sqlite().DatabaseSync)(IN_MEMORY, { timeout: BUSY_TIMEOUT_MS });
  readonly #statements = new Map<string, StatementSyncInstance>();
  readonly #connection: Connection = {
    exec: (sql) => this.#driver.exec(sql),
    get: (sql, ...parameters) => this.#prepare(sql).get(...parameters),
    rollBack: () => {
      if (this.#driver.isOpen && this.#driver.isTransaction) this.#driver.exec('ROLLBACK');
    },
  };
  #attachment: Attachment | undefined;
  #attachments = 0;
  #isReadOnly = false;
  /** The file has been checked and locked for all the statements of the work in hand. */
  #isInTransaction = false;

  /** With `upgrade: false`, a file that is blank, fenced or of an earlier format is taken as it is, to be checked or copied. */
  constructor(path: string, format: Format, options = { upgrade: true }) {
    this.path = path;
    this.#upgrades = options.upgrade;
    this.#format = format;
    this.#attempt(() => {
      if (path !== IN_MEMORY) return this.#attached();
      this.#driver.exec(`ATTACH '${IN_MEMORY}' AS store; PRAGMA store.page_size = 1024`);
      return upgrade(this.#connection, path, format);
    });
  }

  /** The caller names the type of the rows: the tables are strict, so SQLite enforces it. */
  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#execute(sql, () => this.#prepare(sql).all(...parameters.map(bindable)));
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#execute(sql, () => this.#prepare(sql).get(...parameters.map(bindable)));
  }

  /** The first column of the first row, or 0. */
  number(sql: string, ...parameters: Parameter[]): number {
    return Number(Object.values(this.get<object>(sql, ...parameters) ?? {})[0] ?? 0);
  }

  /** Returns the key of the row that was inserted, if any. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#execute(sql, () => Number(this.#prepare(sql).run(...parameters.map(bindable)).lastInsertRowid));
  }

  /** Whether it has a table or a view of this name. */
  has(name: string): boolean {
    return this.get('SELECT 1 FROM store.sqlite_schema WHERE name = ?', name) !== undefined;
  }

  /** Throws if `remand copy` has taken what it held elsewhere. */
  refuseIfMoved(): void {
    const moved = this.has('moved') && this.get<{ message: string }>('SELECT message FROM moved');
    if (moved) throw new RemandError('store-moved', moved.message);
  }

  /** Differs from its last value if anyone else may have written since. */
  version(): number {
    const version = dataVersion(this);
    // SQLite counts afresh each time that the file is attached.
    return this.#attachments * 2 ** 32 + version;
  }

  /** One atomic write, on disk before this returns. What the work throws is passed on as it is. */
  transaction<Result>(work: () => Result): Result {
    let failure: { thrown: unknown } | undefined;
    const watched = (): Result => {
      this.#isInTransaction = true;
      try {
        return work();
      } catch (thrown) {
        failure = { thrown };
        throw thrown;
      } finally {
        this.#isInTransaction = false;
      }
    };
    try {
      // Only by opening it afresh does SQLite notice a file that has become writable again.
      if (this.#isReadOnly) this.#detach();
      if (this.#attachment?.isInBurst) return this.#attachment.writeAgain(watched);
      const attachment = this.#attached();
      return attachment ? attachment.write(watched) : atomically(this.#connection, 'BEGIN IMMEDIATE', watched);
    } catch (thrown) {
      this.#isReadOnly ||= isNotWritable(thrown);
      throw failure ? failure.thrown : this.#reworded(thrown);
    }
  }

  /** Reads that see one moment, and share one check of the file. The work must not write. */
  snapshot<Result>(work: () => Result): Result {
    return this.#read(() =>
      atomically(this.#connection, 'BEGIN', () => {
        this.#isInTransaction = true;
        try {
          return work();
        } finally {
          this.#isInTransaction = false;
        }
      }),
    );
  }

  /** As `transaction`, for work that awaits. Nothing else may use this object meanwhile, and other writers block. */
  async longTransaction<Result>(work: () => Promise<Result>): Promise<Result> {
    const unlock = this.#attempt(() => this.#attached()?.lockForWriting());
    this.#isInTransaction = true;
    try {
      this.get('BEGIN IMMEDIATE');
      const result = await work();
      this.get('COMMIT');
      return result;
    } finally {
      this.#isInTransaction = false;
      this.#connection.rollBack();
      unlock?.();
    }
  }

  /** In a `longTransaction`: lets work read the file in the current format, and leaves it in the one that it has. */
  async asUpgraded<Result>(read: () => Promise<Result>): Promise<Result> {
    this.get('SAVEPOINT upgraded');
    this.#attempt(() => upgrade(this.#connection, this.path, this.#format));
    const result = await read();
    this.get('ROLLBACK TO upgraded');
    return result;
  }

  /** Writes the database as of one moment to a new file, which is closed to other users. No writer waits for it. */
  copyTo(path: string): void {
    this.#read(() => copyAttached(this.#connection, path));
  }

  /** Cuts the file and its log down to what they hold. Gives false if a reader was in the way. */
  shrink(): boolean {
    return this.#attempt(() => this.#attached()?.shrink() ?? true);
  }

  close(): void {
    if (!this.#driver.isOpen) return;
    this.#detach();
    this.#driver.close();
  }

  #execute<Result>(sql: string, action: () => Result): Result {
    if (this.#isInTransaction) return this.#attempt(action);
    return ONLY_READS.test(sql) ? this.#read(action) : this.transaction(() => this.#attempt(action));
  }

  #read<Result>(action: () => Result): Result {
    return this.#attempt(() => {
      const attachment = this.#attached();
      return attachment ? attachment.read(action) : action();
    });
  }

  #prepare(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#driver.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  /** Nothing for a database in memory. */
  #attached(): Attachment | undefined {
    if (!this.#driver.isOpen) throw new RemandError('engine-closed', 'the engine has been closed');
    if (this.#attachment?.needsReopening) this.#detach();
    if (this.#attachment || this.path === IN_MEMORY) return this.#attachment;
    const attachment = new Attachment(this.#connection, this.path, this.#format);
    this.#attachment = attachment;
    this.#attachments++;
    this.#isReadOnly = !attachment.isWritable;
    unclosed.add(this.#detach);
    if (!this.#upgrades) return attachment;
    try {
      this.refuseIfMoved();
    } catch (thrown) {
      this.#detach();
      throw thrown;
    }
    if (attachment.version < this.#format.version) this.#upgrade(attachment);
    return attachment;
  }

  #upgrade(attachment: Attachment): void {
    try {
      attachment.write(() => upgrade(this.#connection, this.path, this.#format));
    } catch (cause) {
      this.#detach();
      if (attachment.version === BLANK || cause instanceof RemandError) throw cause;
      const upgrade = `it must be upgraded from format ${attachment.version} to ${this.#format.version}`;
      throw new Error(`${upgrade}, which failed: ${messageOf(cause)}`, { cause });
    }
  }

  /** An attachment whose file was lost stays, and refuses everything. */
  readonly #detach = (): void => {
    this.#attachment?.close();
    if (!this.#attachment?.isLost) this.#attachment = undefined;
    unclosed.delete(this.#detach);
  };

  #attempt<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (thrown) {
      throw this.#reworded(thrown);
    }
  }

  #reworded(thrown: unknown): RemandError {
    if (thrown instanceof RemandError) return thrown;
    if (messageOf(thrown).startsWith(FENCED))
      return new RemandError('store-moved', messageOf(thrown).slice(FENCED.length));
    if (/not a database/.test(messageOf(thrown))) return foreignError(this.path, thrown);
    if (/cannot store BLOB value in TEXT/.test(messageOf(thrown)))
      return new RemandError('input-invalid', 'a name or an id cannot hold a NUL character or a lone surrogate');
    return storeError(this.path, thrown);
  }
}

/** Changes a file that `copyTo` made and that nobody else has open, without giving it a write-ahead log. */
export function amendCopy(path: string, statements: string, insert: string, ...parameters: Parameter[]): void {
  const driver = new (sqlite().DatabaseSync)(IN_MEMORY);
  try {
    driver.prepare('ATTACH ? AS store').run(path);
    driver.exec(statements);
    driver.prepare(insert).run(...parameters);
    driver.exec('DETACH store');
  } finally {
    driver.close();
  }
}

/**
 * The driver cuts text at a NUL and replaces a lone surrogate, so two texts would become one. Bound as bytes, such a
 * text equals no stored text, and a strict table refuses it.
 */
function bindable(parameter: Parameter): Parameter {
  return typeof parameter === 'string' && UNBINDABLE.test(parameter) ? Buffer.from(parameter) : parameter;
}
