import type { Client } from 'pg';
import { loadDriver } from './connection/pool.js';
import { TYPES } from './connection/statements.js';
import type { PostgresDatabase } from './database.js';

/** Hints that follow each other faster than this are sent as one. */
const SPACING_MS = 25;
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
  #sending: Promise<void> | undefined;
  #pause: NodeJS.Timeout | undefined;
  #isOwed = false;

  constructor(database: PostgresDatabase, sender: string) {
    this.#database = database;
    this.#sender = `${database.place.schema} ${sender}`;
  }

  send(): void {
    this.#isOwed = this.#pause !== undefined || this.#sending !== undefined;
    if (this.#isOwed) return;
    this.#sending = this.#database
      .query('SELECT pg_notify($1, $2)', CHANNEL, this.#sender)
      .then(ignore, ignore)
      .finally(() => {
        this.#sending = undefined;
        this.#pause = setTimeout(() => {
          this.#pause = undefined;
          if (this.#isOwed) this.send();
        }, SPACING_MS).unref();
      });
  }

  /** Listens on a connection of its own, which takes none from the pool. Gives a function that ends it. */
  listen(onHint: () => void): () => Promise<void> {
    const { pool, place } = this.#database;
    let client: Client | undefined;
    let timer: NodeJS.Timeout | undefined;
    let isWanted = true;
    const connect = async (): Promise<void> => {
      const own = new (loadDriver().Client)(pool.options);
      client = own;
      own.on('error', ignore).on('notification', ({ payload = '' }) => {
        if (payload.startsWith(`${place.schema} `) && payload !== this.#sender) onHint();
      });
      const ended = new Promise((resolve) => own.once('end', resolve));
      try {
        await own.connect();
        const { rows } = await own.query<{ pid: number }>({ text: 'SELECT pg_backend_pid() AS pid', types: TYPES });
        // A pooler makes up the id that it tells a client. Its sessions are shared, so none must be left listening.
        isWanted &&= rows[0]?.pid === Reflect.get(own, 'processID');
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
    await this.#sending;
    clearTimeout(this.#pause);
  }
}
