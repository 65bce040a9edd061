import type { PoolClient } from 'pg';
import type { RemandError } from '../../../errors.js';
import { isLost, type Place, unavailableError } from './errors.js';
import { checkStorable, inSchema, type Parameter, type Queryable, TYPES } from './statements.js';
import type { Watchdog } from './watchdog.js';

export interface LoanOptions {
  readonly place: Place;
  /** Absent if its statements may rightly take minutes. */
  readonly watchdog: Watchdog | undefined;
  /** The session is this engine's alone, so calls of the store's functions may stay prepared in it. */
  readonly prepares: boolean;
}

const CALL = /^SELECT (?:\* FROM )?store\.(append|extend|read|free)\(/;

const ignore = (): void => {};

/** A connection from the pool, for one try at some work. */
export class Loan implements Queryable {
  /** What the last statement that failed was rejected with. */
  failure: RemandError | undefined;
  /** Set before sending what may commit. After a lost connection, that is sent again only if it is `repeatable`. */
  commit: 'repeatable' | 'final' | undefined;
  readonly #client: PoolClient;
  readonly #options: LoanOptions;

  constructor(client: PoolClient, options: LoanOptions) {
    // Without a listener, a connection that breaks would end the process.
    this.#client = client.on('error', ignore);
    this.#options = options;
  }

  async query<Row>(sql: string, ...values: Parameter[]): Promise<Row[]> {
    const { place, watchdog, prepares } = this.#options;
    checkStorable(values);
    if (this.#isLost) throw this.failure;
    const name = prepares ? CALL.exec(sql)?.[1] : undefined;
    try {
      const sent = this.#client.query({ name, text: inSchema(sql, place.schema), values, types: TYPES });
      const { command, rows = [] } = await (watchdog?.watch('an answer', sent) ?? sent);
      // So the server answers the commit of a transaction in which a statement has failed.
      if (sql !== 'COMMIT' || command !== 'ROLLBACK') return rows;
    } catch (thrown) {
      this.failure = unavailableError(place, thrown);
    }
    throw this.failure;
  }

  end(): void {
    this.#client.release(this.#isLost);
    this.#client.off('error', ignore);
  }

  get #isLost(): boolean {
    return this.failure !== undefined && isLost(this.failure);
  }
}
