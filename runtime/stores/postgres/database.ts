import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool } from 'pg';
import { parseArgument } from '../../engine/values/parse.js';
import { RemandError } from '../../errors.js';
import {
  isBusy,
  isConflict,
  isLost,
  isSilence,
  type Place,
  SQLSTATE,
  sqlState,
  unavailableError,
  unknownOutcomeError,
} from './connection/errors.js';
import { Loan } from './connection/loan.js';
import { connectionSchema } from './connection/options.js';
import { type Driver, poolFor } from './connection/pool.js';
import { hasOwnSession, type Parameter, type Queryable } from './connection/statements.js';
import { Watchdog } from './connection/watchdog.js';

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
  /** The caller will soon send it again anyway, or can do without. */
  readonly isTriedOnce?: boolean;
}

const ignore = (): void => {};

/**
 * One schema of a Postgres database. Every failure of it is a `RemandError` that holds no password. It relies on no
 * session and needs one connection at a time, so it works through PgBouncer and on a pool of one.
 */
export class PostgresDatabase implements Queryable {
  readonly place: Place;
  readonly pool: Pool;
  readonly driver: Driver;
  readonly #ownsPool: boolean;
  readonly #watchdog = new Watchdog();
  #hasConnected = false;
  #prepares: boolean | undefined;
  #isClosed = false;

  /** Connects when it is first used. `useTables` makes its tables. */
  constructor(options: { connectionString?: string; pool?: object; schema?: string }, driver: Driver) {
    const parsed = parseArgument(connectionSchema, options, 'option-invalid');
    this.driver = driver;
    ({ pool: this.pool, place: this.place } = poolFor(parsed, driver));
    this.#ownsPool = parsed.pool === undefined;
    if (!this.#ownsPool) this.#prepares = false;
    // Without a listener, an idle connection that breaks would end the process.
    this.pool.on('error', ignore);
  }

  /** A statement that only reads, or whose writes need not last. It is sent again if the connection is lost. */
  query<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
    return this.#retrying((loan) => loan.query<Row>(sql, ...parameters));
  }

  /** As `query`, tried once. Gives false if it failed. */
  attempt(sql: string, ...parameters: Parameter[]): Promise<boolean> {
    return this.#retrying((loan) => loan.query(sql, ...parameters), { isTriedOnce: true }).then(
      () => true,
      () => false,
    );
  }

  /** As `query`, for a statement such as `VACUUM` that may take minutes. */
  async maintain(sql: string): Promise<void> {
    await this.#retrying((loan) => loan.query(sql), { isSlow: true });
  }

  /**
   * One write in one round trip. The statement calls `DURABLY` itself, and does no harm when it is sent twice. If no try
   * is answered after one that may have committed, it fails with `outcome-unknown`.
   */
  write<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]> {
    return this.#retrying((loan) => {
      loan.commit = 'repeatable';
      return loan.query<Row>(sql, ...parameters);
    });
  }

  /**
   * One atomic write, on disk before this resolves. The work uses only the `Queryable` that it is given, and is called
   * again after a deadlock or a connection lost before the commit. One lost during it is `outcome-unknown`. What the
   * work throws is passed on as it is.
   */
  transaction<Result>(work: (transaction: Queryable) => Promise<Result>, manner?: Manner): Promise<Result> {
    return this.#retrying(async (loan) => {
      await loan.query(BEGIN);
      let result: Result;
      try {
        result = await work(loan);
      } catch (thrown) {
        await loan.query('ROLLBACK').catch(ignore);
        throw thrown;
      }
      loan.commit = 'final';
      await loan.query('COMMIT');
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

  async #retrying<Result>(work: (loan: Loan) => Promise<Result>, manner: Manner = {}): Promise<Result> {
    let mayBeStored = false;
    for (let tries = 0; ; tries++) {
      if (this.#isClosed) throw new RemandError('engine-closed', 'the engine has been closed');
      let loan: Loan | undefined;
      try {
        loan = await this.#borrow(manner);
        return await work(loan);
      } catch (thrown) {
        if (loan && (thrown !== loan.failure || !thrown)) throw thrown;
        const isInDoubt = loan?.commit !== undefined && isLost(thrown) && sqlState(thrown) !== SQLSTATE.readOnly;
        mayBeStored ||= isInDoubt;
        const isLast = manner.isTriedOnce || tries >= RETRY_MS.length || (isInDoubt && loan?.commit === 'final');
        if (isLast || !this.#mayPass(thrown))
          throw mayBeStored ? unknownOutcomeError(this.place, Object(thrown).cause) : thrown;
      } finally {
        loan?.end();
      }
      await sleep(RETRY_MS[tries]);
    }
  }

  /** A server that has never answered is more likely a wrong address than an outage, so that is reported at once. */
  #mayPass(failure: unknown): boolean {
    if (isSilence(failure) || this.pool.ending) return false;
    return isConflict(failure) || isBusy(failure) || (isLost(failure) && this.#hasConnected);
  }

  async #borrow({ isSlow }: Manner): Promise<Loan> {
    const { place } = this;
    const connecting = this.pool.connect();
    try {
      const client = await this.#watchdog.watch('a connection from the pool', connecting);
      this.#hasConnected = true;
      if (this.#prepares === undefined)
        this.#prepares = await this.#watchdog.watch('an answer', hasOwnSession(client.on('error', ignore)));
      return new Loan(client, { place, watchdog: isSlow ? undefined : this.#watchdog, prepares: this.#prepares });
    } catch (thrown) {
      connecting.then((client) => client.release(true), ignore);
      throw unavailableError(place, thrown);
    }
  }
}
