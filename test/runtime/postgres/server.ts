import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { inject, onTestFinished } from 'vitest';
import { PostgresDatabase } from '../../../runtime/stores/postgres/database.js';
import { createPostgresEngine } from '../../../runtime/stores/postgres/index.js';
import { startServer } from './cluster.mjs';

/** The URLs of the shared server: `direct`, and through `pgbouncer`. */
export const urls = inject('postgres');

export function freshName() {
  return `test_${randomUUID().replaceAll('-', '')}`;
}

/** A connection string for a schema that no other test uses. */
export function freshUrl(base = urls.direct) {
  return `${base}?remand_schema=${freshName()}`;
}

/** Closed when the test ends. Its `query` names the schema as `store`. */
export function openDatabase(connectionString = freshUrl()) {
  const database = new PostgresDatabase({ connectionString }, pg);
  onTestFinished(() => database.close());
  return database;
}

/** An application's own pool, ended when the test ends. */
export function openPool(options = {}) {
  const pool = new pg.Pool({ connectionString: urls.direct, ...options });
  onTestFinished(() => pool.end());
  return pool;
}

/** Closed when the test ends. */
export async function openEngine(options) {
  const engine = await createPostgresEngine({ workflows: [], ...options });
  onTestFinished(() => engine.close());
  return engine;
}

/** A server that the test may stop. */
export async function ownServer(settings = {}) {
  const server = await startServer(settings);
  onTestFinished(() => server.stop());
  return server;
}

/** A process with an engine on this database, which runs the stage's workflow. */
export async function actorOn(stage, url) {
  const actor = await stage.actor({ opens: false });
  await actor.call('open', url);
  return actor;
}
