import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Engine, EngineOptions } from '../../runtime/engine/api.js';
import { lazy } from '../../runtime/engine/lazy.js';
import { RemandError } from '../../runtime/errors.js';
import { databaseIn, defaultDatabase, projectRoot } from '../../runtime/roots.js';
import { isPostgresUrl } from '../../runtime/stores/postgres/connection/options.js';
import type { StoreOptions } from '../options/common.js';
import { CommandError, usageError } from '../process/exit.js';
import { flushTelemetryAtExit } from '../process/telemetry.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { temporalConnection } from './temporal.js';

export interface OpenOptions extends EngineOptions {
  /** Only a command that can add a run makes a database. To any other, a missing one has no runs in it. */
  create?: boolean;
}

/** Finding it searches the project's folders, and a command may open it several times. */
const projectDatabase = lazy(() => defaultDatabase(STARTING_FOLDER));

/** The one place where a command gets its engine. */
async function openEngine(store: StoreOptions, { create, ...options }: OpenOptions): Promise<Engine> {
  flushTelemetryAtExit();
  if (store.temporal !== undefined) {
    const { createTemporalEngine } = await import('../../runtime/stores/temporal/index.js');
    return createTemporalEngine({ ...options, ...(await temporalConnection(store.temporal, store)) });
  }
  if ((store.namespace ?? store.taskQueue) !== undefined)
    throw usageError('--namespace and --task-queue need --temporal');
  const isUsable = create || !(await missingDatabase(store));
  const connectionString = postgresUrl(store);
  if (isUsable && connectionString !== undefined) {
    const { createPostgresEngine } = await import('../../runtime/stores/postgres/index.js');
    return createPostgresEngine({ ...options, connectionString });
  }
  const { createEngine } = await import('../../runtime/index.js');
  return createEngine({ ...options, db: isUsable ? databasePath(store) : ':memory:' });
}

export async function withEngine<Result>(
  store: StoreOptions,
  options: OpenOptions,
  use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = await openEngine(store, options);
  try {
    return await use(engine);
  } catch (error) {
    if (!(error instanceof RemandError) || !/^(run|request)-unknown$/.test(error.code)) throw error;
    const missing = await missingDatabase(store);
    throw missing ? new CommandError(error.code, `${error.message} (${missing})`) : error;
  } finally {
    await engine.close();
    // If an uncaught error closed the engine, it is thrown again now, and must end the command before its result does.
    await setImmediate();
  }
}

/** A sentence saying that the database does not exist, which points to a wrong project or a misspelt `--db`. */
export async function missingDatabase(store: StoreOptions, of: 'runs' | 'inbox' = 'runs'): Promise<string | undefined> {
  if (store.temporal !== undefined && of === 'runs') return undefined;
  const url = postgresUrl(store);
  if (url !== undefined) return (await import('./postgres.js')).missingTables(url, of);
  const path = of === 'runs' ? databasePath(store) : inboxDatabase(store);
  return existsSync(path) ? undefined : `there is no database at ${path}`;
}

/** It may hold a password, so it is never shown. */
export function postgresUrl({ db }: StoreOptions): string | undefined {
  return db !== undefined && isPostgresUrl(db) ? db : undefined;
}

export function databasePath({ db, temporal }: StoreOptions): string {
  if (postgresUrl({ db }) !== undefined) throw new Error('a database on Postgres has no path');
  if (db !== undefined) return resolve(STARTING_FOLDER, db);
  // With Temporal the path only says where the inbox's files go, so other databases in the project do not matter.
  return temporal === undefined ? projectDatabase() : databaseIn(projectRoot(STARTING_FOLDER));
}

/** The path or URL of what holds the tokens, and the webhooks that are yet to be delivered. */
export function inboxDatabase(store: StoreOptions): string {
  return postgresUrl(store) ?? besideDatabase(store, 'inbox.db');
}

/** Such as `runs.inbox.db` beside `runs.db`. */
export function besideDatabase(store: StoreOptions, ending: string): string {
  return `${databasePath(store).replace(/\.db$/, '')}.${ending}`;
}
