import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Engine, EngineOptions } from '../../runtime/engine/api.js';
import { RemandError } from '../../runtime/errors.js';
import { databaseIn, defaultDatabase, projectRoot } from '../../runtime/roots.js';
import type { StoreOptions } from '../options/common.js';
import { CommandError, usageError } from '../process/exit.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { temporalConnection } from './temporal.js';

export interface OpenOptions extends EngineOptions {
  /** Only a command that can add a run makes a database. To any other, a missing one has no runs in it. */
  create?: boolean;
}

/** The one place where a command gets its engine. */
async function openEngine(store: StoreOptions, { create, ...options }: OpenOptions): Promise<Engine> {
  if (store.temporal !== undefined) {
    const { createTemporalEngine } = await import('../../runtime/stores/temporal/index.js');
    return createTemporalEngine({ ...options, ...(await temporalConnection(store.temporal, store)) });
  }
  if ((store.namespace ?? store.taskQueue) !== undefined)
    throw usageError('--namespace and --task-queue need --temporal');
  const { createEngine } = await import('../../runtime/index.js');
  return createEngine({ ...options, db: create || !missingDatabase(store) ? databasePath(store) : ':memory:' });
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
    const missing = missingDatabase(store);
    if (!missing || !(error instanceof RemandError) || !/^(run|request)-unknown$/.test(error.code)) throw error;
    throw new CommandError(error.code, `${error.message} (${missing})`);
  } finally {
    await engine.close();
    // If an uncaught error closed the engine, it is thrown again now, and must end the command before its result does.
    await setImmediate();
  }
}

/** A sentence saying that the database does not exist, which points to a wrong project or a misspelt `--db`. */
export function missingDatabase(store: StoreOptions): string | undefined {
  if (store.temporal !== undefined) return undefined;
  const path = databasePath(store);
  return existsSync(path) ? undefined : `there is no database at ${path}`;
}

export function databasePath({ db, temporal }: StoreOptions): string {
  if (db !== undefined) return resolve(STARTING_FOLDER, db);
  // With Temporal the path only says where the inbox's files go, so other databases in the project do not matter.
  return temporal === undefined ? defaultDatabase(STARTING_FOLDER) : databaseIn(projectRoot(STARTING_FOLDER));
}

/** Holds the tokens, and the webhooks that are yet to be delivered. */
export function inboxDatabase(store: StoreOptions): string {
  return besideDatabase(store, 'inbox.db');
}

/** Such as `runs.inbox.db` beside `runs.db`. */
export function besideDatabase(store: StoreOptions, ending: string): string {
  return `${databasePath(store).replace(/\.db$/, '')}.${ending}`;
}
