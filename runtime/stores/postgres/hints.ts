import type { Client } from 'pg';
import { hasOwnSession } from './connection/statements.js';
import type { PostgresDatabase } from './database.js';

/** Work that its own engine takes up within this time, as `resume` does after `answer`, needs no hint. */
const DELAY_MS = 10;
const RECONNECT_MS = 5000;
const CHANNEL = 'remand';

const ignore = (): void => {};

/**
 * Tells workers that there is work, so that they need not wait for their next poll. A hint may always be lost.
 *
 * It is sent apart from the append, since a transaction that notifies holds a lock on all such commits in the server,
 * the application's included, until it is on disk.
 */
export class Hints {
  readonly #database: PostgresDatabase;
  readonly #sender: string;
  /** The runs that need a driver, of which no worker has been told. */
  readonly #untold = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<unknown> | undefined;

  constructor(database: PostgresDatabase, sender: string) {
    this.#database = database;
    this.#sender = `${database.place.schema} ${sender}`;
  }

  /** Says, after each write, whether it left the run for a driver. */
  note(runId: string, isLeft: boolean): void {
    if (!isLeft) this.#untold.delete(runId);
    else {
      this.#untold.add(runId);
      this.#timer ??= setTimeout(() => this.#send(), DELAY_MS).unref();
    }
  }

  /** Listens on a connection of its own, which takes none from the pool. Gives a function that ends it. */
  listen(onHint: () => void): () => Promise<void> {
    const { pool, place } = this.#database;
    let client: Client | undefined;
    let timer: NodeJS.Timeout | undefined;
    let isWanted = true;
    const connect = async (): Promise<void> => {
      const own = new this.#database.driver.Client(pool.options);
      client = own;
      own.on('error', ignore).on('notification', ({ payload = '' }) => {
        if (payload.startsWith(`${place.schema} `) && payload !== this.#sender) onHint();
      });
      const ended = new Promise((resolve) => own.once('end', resolve));
      try {
        await own.connect();
        // A pooler's sessions are shared, so none must be left listening.
        if (!(await hasOwnSession(own))) isWanted = false;
        if (isWanted) await own.query(`LISTEN ${CHANNEL}`).then(() => ended);
      } catch {
        // Polling finds the work, and reports an outage.
      }
      own.end().catch(ignore);
      if (isWanted) timer = setTimeout(connect, RECONNECT_MS).unref();
    };
    void connect();
    return async () => {
      isWanted = false;
      clearTimeout(timer);
      client?.end().catch(ignore);
    };
  }

  async close(): Promise<void> {
    this.#send();
    await this.#sending;
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#untold.size === 0) return;
    this.#untold.clear();
    this.#sending ??= this.#database.attempt('SELECT pg_notify($1, $2)', CHANNEL, this.#sender).finally(() => {
      this.#sending = undefined;
    });
  }
}
