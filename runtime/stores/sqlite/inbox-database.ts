import { resolve } from 'node:path';
import { type InboxDatabase, NOW, type Statement, type Work } from '../inbox/database.js';
import { Database, type Format, IN_MEMORY } from './database.js';

/** Tokens, links, sessions and the addresses of receivers are secrets, so only their digests are stored. */
export const INBOX_FORMAT: Format = {
  applicationId: 0x526d6e69,
  version: 2,
  tables: `
    CREATE TABLE store.tokens (
      id TEXT PRIMARY KEY,
      digest TEXT UNIQUE,
      name TEXT NOT NULL,
      groups TEXT NOT NULL,
      admin INTEGER NOT NULL,
      once INTEGER NOT NULL,
      created INTEGER NOT NULL,
      expires INTEGER,
      revoked INTEGER,
      operator INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE store.sessions (digest TEXT PRIMARY KEY, token TEXT NOT NULL, expires INTEGER NOT NULL) STRICT;

    CREATE TABLE store.receivers (
      digest TEXT PRIMARY KEY,
      cursor TEXT NOT NULL,
      since INTEGER NOT NULL,
      throttles INTEGER NOT NULL DEFAULT 0,
      paused_until INTEGER NOT NULL DEFAULT 0,
      retry_after INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE store.progress (
      receiver TEXT,
      run TEXT,
      seq INTEGER NOT NULL,
      marks INTEGER NOT NULL,
      due INTEGER,
      at TEXT,
      PRIMARY KEY (receiver, run)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX store.progress_due ON progress (receiver, due) WHERE due IS NOT NULL;
    CREATE TABLE store.outbox (
      key INTEGER PRIMARY KEY,
      receiver TEXT NOT NULL,
      run TEXT NOT NULL,
      id TEXT NOT NULL,
      body TEXT NOT NULL,
      attempts INTEGER NOT NULL,
      due INTEGER,
      taken INTEGER NOT NULL
    ) STRICT;
    CREATE INDEX store.outbox_run ON outbox (receiver, run);
    CREATE INDEX store.outbox_due ON outbox (receiver, due) WHERE due IS NOT NULL`,
  upgrades: {
    // A session of format 1 was a cookie alone, which other ports of the host may have seen.
    1: `
      DELETE FROM store.sessions;
      ALTER TABLE store.tokens ADD COLUMN operator INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE store.receivers ADD COLUMN throttles INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE store.receivers ADD COLUMN paused_until INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE store.receivers ADD COLUMN retry_after INTEGER NOT NULL DEFAULT 0`,
  },
};

export class SqliteInboxDatabase implements InboxDatabase {
  readonly #database: Database;

  constructor(path: string) {
    this.#database = new Database(path === IN_MEMORY ? path : resolve(path), INBOX_FORMAT);
  }

  async query<Row>(statement: Statement): Promise<Row[]> {
    return execute(this.#database, statement);
  }

  /** The file has one write lock, so the name of the lock does not matter. */
  async transaction<Result>(_lock: string, work: () => Work<Result>): Promise<Result> {
    return this.#database.transaction(() => {
      const steps = work();
      let step = steps.next();
      while (!step.done) step = steps.next(execute(this.#database, step.value));
      return step.value;
    });
  }

  async close(): Promise<void> {
    this.#database.close();
  }
}

export function execute<Row>(database: Database, { texts, values }: Statement): Row[] {
  const now = Date.now();
  return database.all(texts.join('?'), ...values.map((value) => (value === NOW ? now : value)));
}
