import type { Pool } from 'pg';
import { z } from 'zod';
import { RemandError } from '../../../errors.js';

export const DEFAULT_SCHEMA = 'remand';
/** Not `schema`: Prisma's URLs say `schema=public`, and its migrations drop the tables that it does not know. */
const SCHEMA_PARAMETER = 'remand_schema';
const URL_PARTS = /^postgres(?:ql)?:\/\/[^/?#]*([^?]*)(.*)$/is;

const schemaName = z
  .string()
  .regex(/^(?!pg_)[A-Za-z_][\w-]{0,62}$/, 'expected up to 63 letters, digits, "_" and "-", not starting with "pg_"');

/** No message here repeats the string, since it holds the password. */
const connectionString = z
  .string()
  .regex(URL_PARTS, { error: 'expected a URL such as postgres://user:password@host:5432/database', abort: true })
  // Otherwise the rest of a password with a "/" in it would be read as the database's name, and shown.
  .refine(
    (url) => !/[@#]/.test(URL_PARTS.exec(url)?.slice(1).join('') ?? ''),
    'in a password or a parameter, write "/" as %2F, "?" as %3F, "#" as %23 and "@" as %40',
  );

const pool = z
  .custom<Pool>((value) => typeof Object(value).connect === 'function' && 'totalCount' in Object(value), {
    error: 'expected a Pool of the "pg" package',
    abort: true,
  })
  .refine(({ options }) => !Reflect.get(options, 'binary'), 'a pool with "binary: true" cannot be used');

export const connectionFields = {
  connectionString: connectionString.optional(),
  pool: pool.optional(),
  schema: schemaName.optional(),
};

export const connectionSchema = z.object(connectionFields);

export type ConnectionOptions = z.output<typeof connectionSchema>;

export function isPostgresUrl(db: string): boolean {
  return URL_PARTS.test(db);
}

export function schemaOf({ schema, connectionString = '' }: ConnectionOptions): string {
  const inUrl = new URLSearchParams(URL_PARTS.exec(connectionString)?.[2]).get(SCHEMA_PARAMETER);
  const { data, error } = schemaName.safeParse(schema ?? inUrl ?? DEFAULT_SCHEMA);
  if (error) throw new RemandError('option-invalid', `${SCHEMA_PARAMETER}: ${error.issues[0]?.message}`);
  return data;
}
