import { setTimeout as sleep } from 'node:timers/promises';
import { RemandError } from '../../../errors.js';
import type { Contents, Copy, Part, Side } from '../../copy/side.js';
import { TABLES } from '../../copy/tables.js';
import { DEFAULT_SCHEMA } from '../connection/options.js';
import { loadDriver } from '../connection/pool.js';
import { PostgresDatabase, type Queryable } from '../database.js';
import { RUNS_TABLES } from '../format.js';
import { INBOX_TABLES, render } from '../inbox-database.js';
import { useTables } from '../tables.js';
import { recordsOf } from './records.js';

/** An engine beats every second while it works or has a lease, and twice more after that. */
const SILENT_SECONDS = 3;
const LOOKS = 12;
const LOOK_MS = 500;

export class PostgresSide implements Side {
  readonly name: string;
  readonly #database: PostgresDatabase;

  private constructor(database: PostgresDatabase) {
    const { name, schema } = database.place;
    this.name = schema === DEFAULT_SCHEMA ? name : `${name}?remand_schema=${schema}`;
    this.#database = database;
  }

  static async open(connectionString: string): Promise<PostgresSide> {
    const database = new PostgresDatabase({ connectionString }, await loadDriver());
    try {
      for (const tables of [RUNS_TABLES, INBOX_TABLES]) await useTables(database, tables);
      return new PostgresSide(database);
    } catch (thrown) {
      await database.close();
      throw thrown;
    }
  }

  copies(): Promise<Copy[]> {
    return this.#database.query('SELECT * FROM store.copies');
  }

  async owners(): Promise<string[]> {
    const sql = 'SELECT DISTINCT owner FROM store.runs WHERE owner IS NOT NULL';
    return (await this.#database.query<{ owner: string }>(sql)).map(({ owner }) => owner);
  }

  async isInUse(owners: readonly string[]): Promise<boolean> {
    // An engine that has just taken a lease may not have beaten yet.
    if (owners.length > 0) await sleep(SILENT_SECONDS * 1000);
    const sql = `SELECT 1 FROM store.owners WHERE beat > clock_timestamp() - interval '${SILENT_SECONDS} seconds'`;
    for (let look = 0; look < LOOKS; look++) {
      if ((await this.#database.query(sql)).length === 0) return false;
      await sleep(LOOK_MS);
    }
    return true;
  }

  transaction<Result>(work: (contents: Contents) => Promise<Result>): Promise<Result> {
    let hasBegun = false;
    const once = (transaction: Queryable): Promise<Result> => {
      if (hasBegun)
        throw new RemandError('store-unavailable', `the copy was cut off from ${this.name}: it is safe to repeat it`);
      hasBegun = true;
      return work(contentsOf(transaction));
    };
    return this.#database.transaction(once, { isSlow: true });
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}

function contentsOf(transaction: Queryable): Contents {
  return {
    ...recordsOf(transaction),
    query: (_part, statement) => transaction.query(...render(statement)),
    async asSource(work) {
      // Appends lock `queues` before `runs`, and so does this.
      const tables = ['queues', ...tablesOf('runs'), ...tablesOf('inbox')].map((name) => `store.${name}`);
      await transaction.query(`LOCK TABLE ${tables.join()} IN EXCLUSIVE MODE`);
      return work();
    },
    async fence(part, message) {
      await transaction.query('SELECT store.fence($1, $2)', tablesOf(part), message ?? null);
    },
  };
}

/** Nothing is written to a log or a request without a write to `runs`. */
function tablesOf(part: Part): string[] {
  return [
    ...(part === 'runs' ? ['runs'] : []),
    ...TABLES.filter((table) => table.part === part).map(({ name }) => name),
  ];
}
