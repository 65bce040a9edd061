import { RemandError } from '../../errors.js';
import { type Place, SQLSTATE, sqlState } from './connection/errors.js';
import type { PostgresDatabase, Queryable } from './database.js';

/** A set of tables that is made and upgraded as one. Several sets share a schema. */
export interface Tables {
  /** Under which its version is recorded. */
  readonly name: string;
  readonly version: number;
  /** The statements that make its tables, indexes and functions, each named as `store.<name>`. */
  readonly tables: string;
  /** Under `n`, the statements that take it from format `n` to `n + 1`. */
  readonly upgrades?: Readonly<Record<number, string>>;
}

const BLANK = 0;

/** Makes or upgrades the tables, once however many processes call it. If they are up to date, it only reads. */
export async function useTables(database: PostgresDatabase, tables: Tables): Promise<void> {
  const { place } = database;
  if ((await inspect(database, place, tables)).version === tables.version) return;
  try {
    await database.transaction((transaction) => upgrade(transaction, place, tables), { isSlow: true });
  } catch (cause) {
    if (sqlState(cause) !== SQLSTATE.duplicateTable) throw cause;
    const message = `the schema "${place.schema}" of ${place.name} has tables that are not Remand's, and was left as it is: name another schema`;
    throw new RemandError('store-foreign', message, {}, { cause });
  }
}

/** Whether the set of that name has been made, in any format. It only reads. */
export async function hasTables(database: PostgresDatabase, name: string): Promise<boolean> {
  return (await inspect(database, database.place, { name, version: Number.POSITIVE_INFINITY })).version !== BLANK;
}

async function upgrade(transaction: Queryable, place: Place, tables: Tables): Promise<void> {
  await transaction.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', `remand tables ${place.schema}`);
  // Another process may have done the work while this one waited for the lock.
  const { hasSchema, hasFormats, version } = await inspect(transaction, place, tables);
  if (version === tables.version) return;
  // IF NOT EXISTS would need the right to create even where there is nothing to do.
  if (!hasSchema) await transaction.query(`CREATE SCHEMA "${place.schema}"`);
  if (!hasFormats) await transaction.query('CREATE TABLE store.formats (name text PRIMARY KEY, version int NOT NULL)');
  if (version === BLANK) await transaction.query(tables.tables);
  for (let from = version; version !== BLANK && from < tables.version; from++) {
    const statements = tables.upgrades?.[from];
    if (statements === undefined) throw new Error(`there is no upgrade from format ${from}`);
    await transaction.query(statements);
  }
  const record = 'INSERT INTO store.formats VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = $2';
  await transaction.query(record, tables.name, tables.version);
}

/** Throws if the database is not one that this release may use. */
async function inspect(
  database: Queryable,
  { name, schema }: Place,
  tables: Pick<Tables, 'name' | 'version'>,
): Promise<{ hasSchema: boolean; hasFormats: boolean; version: number }> {
  const [found] = await database.query<{ hasSchema: boolean; hasFormats: boolean; encoding: string }>(
    `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1) AS "hasSchema",
       (SELECT count(*) = 2 FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
          JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE nspname = $1 AND relname = 'formats' AND attname IN ('name', 'version')) AS "hasFormats",
       current_setting('server_encoding') AS encoding`,
    schema,
  );
  const { hasSchema = false, hasFormats = false, encoding } = found ?? {};
  // SQL_ASCII keeps bytes as they come. Any other encoding would refuse some run's text halfway through.
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII')
    throw new RemandError('store-foreign', `${name} has the encoding ${encoding}, and Remand needs UTF8`);
  const [{ version } = { version: BLANK }] = hasFormats
    ? await database.query<{ version: number }>('SELECT version FROM store.formats WHERE name = $1', tables.name)
    : [];
  if (version <= tables.version) return { hasSchema, hasFormats, version };
  const message = `${name} has format ${version}, and this release of Remand reads up to ${tables.version}: upgrade Remand`;
  throw new RemandError('store-newer', message);
}
