import type { Pool } from 'pg';
import { messageOf, RemandError } from '../../../errors.js';
import type { Place } from './errors.js';
import { type ConnectionOptions, schemaOf } from './options.js';

const CONNECT_MS = 10_000;

export type Driver = typeof import('pg').default;

/** `pg` is an optional peer. A bundler takes in an import like this one if it can, and does not fail if it cannot. */
export async function loadDriver(): Promise<Driver> {
  try {
    return (await import('pg')).default;
  } catch (cause) {
    const isMissing = /MODULE_NOT_FOUND/.test(Object(cause).code);
    const message = isMissing
      ? 'Postgres needs its driver: npm install pg'
      : `"pg" cannot be loaded: ${messageOf(cause)}`;
    throw new RemandError('dependency-missing', message, {}, { cause });
  }
}

/** The application's pool, or a new one. Nothing is connected yet. */
export function poolFor(options: ConnectionOptions, driver: Driver): { pool: Pool; place: Place } {
  const { connectionString, pool: given } = options;
  if ((connectionString === undefined) === (given === undefined))
    throw new RemandError('option-invalid', 'give either "connectionString" or "pool"');
  const schema = schemaOf(options);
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
