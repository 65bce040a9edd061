import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool, PoolClient } from 'pg';
import { parseArgument } from '../../engine/values/parse.js';
import { RemandError } from '../../errors.js';
import { isConflict, isLost, type Place, unavailableError, unknownOutcomeError } from './connection/errors.js';
import { connectionSchema } from './connection/options.js';
import { poolFor } from './connection/pool.js';
import { checkStorable, inSchema, type Parameter, type Queryable, TYPES } from './connection/statements.js';
import { SilenceError, Watchdog } from './connection/watchdog.js';

export type { Parameter, Queryable };

/** Makes the open transaction wait for the disk when it commits. A stricter setting, for replicas, is kept. */
export const DURABLY = `set_config('synchronous_commit',
  replace(current_setting('synchronous_commit'), 'off', 'on'), true)`;

/** A process that freezes in a transaction must not keep its locks. */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL idle_in_transaction_session_timeout = '30s'; SELECT ${DURABLY}`;

/** The waits before each further try: about as long as a server takes to restart. */
const RETRY_MS = [0, 25, 100, 250, 500, 1000, 1000, 1000, 2000, 2000, 2000];

interface Manner {
  /** Its statements may rightly take minutes. */
  readonly isSlow?: boolean;
}

/** One try, on one connection. */
interface Attempt {
  send: Queryable['query'];
  /** What is sent from now on may commit. If the connection is then lost, it is tried again only if it `isRepeatable`. */
  commits(how: { isRepeatable: boolean }): void;
}

const ignore = (): void => {};

/**
 * One schema of a Postgres database. Every failure of it is a `RemandError` that holds no password. It keeps nothing in
 * a session and needs one connection at a time, so it works through PgBouncer and on a pool of one.
 */
export class PostgresDatabase implements Queryable {
  readonly place: Place;
  readonly pool: Pool;
  readonly #ownsPool: boolean;
  readonly #watchdog = new Watchdog();
  #hasConnected = false;
  #isClosed = false;

  /** Connects when it is first used. `useTables` makes its tables. */
  constructor(options: { connectionString?: string; pool?: object; schema?: string }) {
    const parsed = parseArgument(connectionSchema, options, 'option-invalid');
    ({ pool: this.pool, place: this.place } = poolFor(parsed));
    this.#ownsPool = parsed.pool === undefined;
    // Without a listener, an idle connection that breaks would end the process.
    this.pool.on('error', ignore);
  }

  /** A statement that only reads, or whose writes need not last. It is sent again if the connection is lost. */
  query<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
    return this.#retrying(({ send }) => send<Row>(sql, ...parameters));
  }

  /** As `query`, for a statement such as `VACUUM` that may take minutes. */
  async maintain(sql: string): Promise<void> {
    await this.#retrying(({ send }) => send(sql), { isSlow: true });
  }

  /**
   * One write in one round trip. The statement calls `DURABLY` itself, and does no harm when it is sent twice. If no try
   * is answered after one that may have committed, it fails with `outcome-unknown`.
   */
  write<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
    return this.#retrying(({ send, commits }) => {
      commits({ isRepeatable: true });
      return send<Row>(sql, ...parameters);
    });
  }

  /**
   * One atomic write, on disk before this resolves. The work uses only the `Queryable` that it is given, and is called
   * again after a deadlock or a connection lost before the commit. One lost during it is `outcome-unknown`. What the
   * work throws is passed on as it is.
   */
  transaction<Result>(work: (transaction: Queryable) => Promise<Result>, manner?: Manner): Promise<Result> {
    return this.#retrying(async ({ send, commits }) => {
      await send(BEGIN);
      let result: Result;
      try {
        result = await work({ query: send });
      } catch (thrown) {
        await send('ROLLBACK').catch(ignore);
        throw thrown;
      }
      commits({ isRepeatable: false });
      await send('COMMIT');
      return result;
    }, manner);
  }

  /** An application's pool is left open. */
  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    if (this.#ownsPool) await this.pool.end();
    else this.pool.off('error', ignore);
  }

  async #retrying<Result>(work: (attempt: Attempt) => Promise<Result>, { isSlow }: Manner = {}): Promise<Result> {
    let mayBeStored = false;
    for (let tries = 0; ; tries++) {
      if (this.#isClosed) throw new RemandError('engine-closed', 'the engine has been closed');
      let commit: { isRepeatable: boolean } | undefined;
      let failure: { thrown: unknown; reworded: RemandError } | undefined;
      const fail = (thrown: unknown): never => {
        if (!failure || !isLost(failure.thrown)) failure = { thrown, reworded: unavailableError(this.place, thrown) };
        throw failure.reworded;
      };
      let client: PoolClient | undefined;
      try {
        const connected = await this.#connect().catch(fail);
        client = connected.on('error', ignore);
        return await work({
          send: async <Row>(sql: string, ...values: Parameter[]): Promise<Row[]> => {
            checkStorable(values);
            if (failure && isLost(failure.thrown)) throw failure.reworded;
            const sent = connected.query({ text: inSchema(sql, this.place.schema), values, types: TYPES });
            return (await (isSlow ? sent : this.#watchdog.watch('an answer', sent)).catch(fail)).rows ?? [];
          },
          commits: (how) => {
            commit = how;
          },
        });
      } catch (thrown) {
        if (!failure || thrown !== failure.reworded) throw thrown;
        const cause = failure.thrown;
        const isInDoubt = commit !== undefined && isLost(cause);
        mayBeStored ||= isInDoubt;
        const mayRetry = isInDoubt ? commit?.isRepeatable : isConflict(cause) || (isLost(cause) && this.#hasConnected);
        if (!mayRetry || cause instanceof SilenceError || this.pool.ending || tries >= RETRY_MS.length)
          throw mayBeStored ? unknownOutcomeError(this.place, cause) : thrown;
      } finally {
        client?.release(failure !== undefined && isLost(failure.thrown));
        client?.off('error', ignore);
      }
      await sleep(RETRY_MS[tries]);
    }
  }

  async #connect(): Promise<PoolClient> {
    const connecting = this.pool.connect();
    try {
      const client = await this.#watchdog.watch('a connection from the pool', connecting);
      this.#hasConnected = true;
      return client;
    } catch (thrown) {
      connecting.then((late) => late.release(), ignore);
      throw thrown;
    }
  }
}
