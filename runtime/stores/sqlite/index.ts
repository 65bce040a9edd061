import { resolve } from 'node:path';
import { z } from 'zod';
import type { Engine, EngineOptions } from '../../engine/api.js';
import { engineFields } from '../../engine/calls/options.js';
import { CoreEngine } from '../../engine/engine.js';
import { parseArgument } from '../../engine/values/parse.js';
import { RemandError } from '../../errors.js';
import { defaultDatabase } from '../../roots.js';
import type { WithServices } from '../../services.js';
import type { Workflow } from '../../workflow.js';
import { environmentDatabase, requirePath } from '../location.js';
import { isPostgresUrl } from '../postgres/connection/options.js';
import { Database, IN_MEMORY } from './database.js';
import { RUNS_FORMAT } from './format.js';
import { alone, Heartbeat } from './presence.js';
import { SqliteStore } from './store.js';

export interface SqliteEngineOptions extends EngineOptions {
  /**
   * A file that any number of processes on this machine may share, or `':memory:'`. Default: `REMAND_DB`, or the
   * project's `.remand/runs.db`, found as the command line finds it.
   */
  db?: string | undefined;
}

const optionsSchema = z.strictObject({ ...engineFields, db: z.string().min(1).optional() });

/** The engine on one SQLite file. */
export function createEngine<Given extends Workflow>(options: SqliteEngineOptions & WithServices<Given>): Engine {
  const { db } = parseArgument(optionsSchema, options, 'option-invalid');
  return new CoreEngine(options, () => openStore(fileOf(db)));
}

function fileOf(given: string | undefined): string {
  const db = given ?? environmentDatabase() ?? defaultDatabase();
  if (!isPostgresUrl(db)) return requirePath('db', db);
  const advice = 'createEngine is for SQLite, so use createPostgresEngine from "remand/postgres"';
  throw new RemandError('option-invalid', `${given ? 'db' : 'REMAND_DB'} is a Postgres URL: ${advice}`);
}

export function openStore(db: string, now: () => number = Date.now): SqliteStore {
  const database = new Database(db === IN_MEMORY ? db : resolve(db), RUNS_FORMAT);
  return new SqliteStore(database, db === IN_MEMORY ? alone() : new Heartbeat(database.path), now);
}
