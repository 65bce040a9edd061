import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { inject, onTestFinished } from 'vitest';
import { PostgresDatabase } from '../../../runtime/stores/postgres/database.js';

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
  const database = new PostgresDatabase({ connectionString });
  onTestFinished(() => database.close());
  return database;
}

/** An application's own pool, ended when the test ends. */
export function openPool(options = {}) {
  const pool = new pg.Pool({ connectionString: urls.direct, ...options });
  onTestFinished(() => pool.end());
  return pool;
}
