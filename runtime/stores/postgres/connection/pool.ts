import { createRequire } from 'node:module';
import type { Pool } from 'pg';
import { messageOf, RemandError } from '../../../errors.js';
import type { Place } from './errors.js';
import { type ConnectionOptions, schemaOf } from './options.js';

const CONNECT_MS = 10_000;

/** The file of `pg`, which is an optional peer. */
export function driverPath(): string {
  try {
    return createRequire(import.meta.url).resolve('pg');
  } catch (cause) {
    throw new RemandError('dependency-missing', 'Postgres needs its driver: npm install pg', {}, { cause });
  }
}

export function loadDriver(): typeof import('pg') {
  return createRequire(import.meta.url)(driverPath());
}

/** The application's pool, or a new one. Nothing is connected yet. */
export function poolFor(options: ConnectionOptions): { pool: Pool; place: Place } {
  const { connectionString, pool: given } = options;
  if ((connectionString === undefined) === (given === undefined))
    throw new RemandError('option-invalid', 'give either "connectionString" or "pool"');
  const schema = schemaOf(options);
  const driver = loadDriver();
  const pool =
    given ??
    new driver.Pool({
      connectionString,
      fallback_application_name: 'remand',
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      allowExitOnIdle: true,
    });
  try {
    // Only a client knows what the driver makes of the URL and the PG* variables together.
    const { user = '', host, port, database = '' } = new driver.Client({ ...pool.options, stream: undefined });
    return { pool, place: { name: `postgres://${user}@${host}:${port}/${database}`, user, database, schema } };
  } catch (thrown) {
    // It is left out as a cause, since an error about a URL holds the URL.
    throw new RemandError('option-invalid', `the connection string cannot be used: ${messageOf(thrown)}`);
  }
}
