import { z } from 'zod';
import { parseArgument } from '../../engine/values/parse.js';
import { requirePath } from '../location.js';
import { connectionFields, isPostgresUrl } from '../postgres/connection/options.js';
import type { PostgresPool } from '../postgres/index.js';
import type { InboxDatabase } from './database.js';

/** The path of a SQLite file, a `postgres://` URL, your own pool, or either of those two with a schema. */
export type InboxLocation =
  | string
  | PostgresPool
  | { connectionString?: string | undefined; pool?: PostgresPool | undefined; schema?: string | undefined };

const postgresSchema = z.strictObject(connectionFields, {
  error: ({ code }) => (code === 'invalid_type' ? 'expected a path, a postgres:// URL, or a pool' : undefined),
});

/** A driver is loaded only now, so an inbox without tokens or webhooks needs none. */
export async function openInboxDatabase(location: InboxLocation): Promise<InboxDatabase> {
  if (typeof location === 'string' && !isPostgresUrl(location)) {
    const { SqliteInboxDatabase } = await import('../sqlite/inbox-database.js');
    return new SqliteInboxDatabase(requirePath('db', location));
  }
  const isPool = 'totalCount' in Object(location);
  const options =
    typeof location === 'string' ? { connectionString: location } : isPool ? { pool: location } : location;
  const { PostgresInboxDatabase } = await import('../postgres/inbox-database.js');
  return PostgresInboxDatabase.open(parseArgument(postgresSchema, options, 'option-invalid'));
}
