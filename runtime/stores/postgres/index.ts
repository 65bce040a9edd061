import { z } from 'zod';
import type { Engine, EngineOptions } from '../../engine/api.js';
import { engineFields } from '../../engine/calls/options.js';
import { CoreEngine } from '../../engine/engine.js';
import { parseArgument } from '../../engine/values/parse.js';
import type { WithServices } from '../../services.js';
import type { Workflow } from '../../workflow.js';
import { connectionFields } from './connection/options.js';
import { loadDriver } from './connection/pool.js';
import { PostgresDatabase } from './database.js';
import { PostgresStore } from './store.js';

/** A `Pool` of the `pg` package, spelt out so that a program without `@types/pg` compiles. */
export interface PostgresPool {
  readonly totalCount: number;
  connect(): Promise<unknown>;
}

export interface PostgresEngineOptions extends EngineOptions {
  /** Such as `postgres://user:password@host:5432/database`. Give this or `pool`. */
  connectionString?: string | undefined;
  /**
   * The application's own, of any size and with any type parsers or `search_path`. The engine never ends it. Beside it,
   * a worker connects once to `LISTEN` (behind a pooler it only polls), and a thread connects to keep the leases while a
   * handler blocks the event loop or holds the whole pool. No thread can use a pool that has a `stream` function: with
   * one, a handler must not block for 10 seconds.
   */
  pool?: PostgresPool | undefined;
  /** Where the tables are, or are made. Default: the `remand_schema` of the connection string, or `remand`. */
  schema?: string | undefined;
}

const optionsSchema = z.strictObject({ ...engineFields, ...connectionFields });

/** The engine for many machines that share a Postgres database. */
export async function createPostgresEngine<Given extends Workflow>(
  options: PostgresEngineOptions & WithServices<Given>,
): Promise<Engine> {
  const store = await PostgresStore.open(
    new PostgresDatabase(parseArgument(optionsSchema, options, 'option-invalid'), await loadDriver()),
  );
  try {
    return new CoreEngine(options, store);
  } catch (thrown) {
    await store.close();
    throw thrown;
  }
}
