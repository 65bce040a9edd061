import type { ClientBase, CustomTypesConfig } from 'pg';
import { RemandError } from '../../../errors.js';

export type Parameter = string | number | boolean | null | readonly Parameter[];

/**
 * Statements name their tables as `store.<name>` and their parameters as `$1`. The caller names the type of the rows.
 * Integers, `bigint` included, come as numbers; `boolean` and `json` as themselves; all else as text.
 */
export interface Queryable {
  query<Row>(sql: string, ...parameters: Parameter[]): Promise<Row[]>;
}

const UNSTORABLE = /[\0\p{Surrogate}]/u;

/** Postgres refuses a NUL, and the driver replaces a lone surrogate, so that two texts would become one. */
export function isStorable(parameter: Parameter): boolean {
  if (typeof parameter === 'string') return !UNSTORABLE.test(parameter);
  return !Array.isArray(parameter) || parameter.every(isStorable);
}

export function checkStorable(parameter: Parameter): void {
  if (isStorable(parameter)) return;
  throw new RemandError('input-invalid', 'a name or an id cannot hold a NUL character or a lone surrogate');
}

/** Every name is qualified, so the connection's `search_path` does not matter. */
export function inSchema(sql: string, schema: string): string {
  return sql.replace(/\bstore\./g, `"${schema}".`);
}

const OID = { bool: 16, int8: 20, int2: 21, int4: 23, json: 114, float8: 701, numeric: 1700 };
const PARSERS = new Map<number, (text: string) => unknown>([
  [OID.bool, (text) => text === 't'],
  [OID.json, JSON.parse],
  ...[OID.int2, OID.int4, OID.int8, OID.float8, OID.numeric].map((oid) => [oid, Number] as const),
]);

/** Given with each statement, so that the parsers which an application has set for its own use do not apply. */
export const TYPES: CustomTypesConfig = { getTypeParser: (oid: number) => PARSERS.get(oid) ?? String };

/** False behind a pooler, whose sessions are shared. It is known by making up the process id that it tells a client. */
export async function hasOwnSession(client: ClientBase): Promise<boolean> {
  const { rows } = await client.query<{ pid: number }>({ text: 'SELECT pg_backend_pid() AS pid', types: TYPES });
  return rows[0]?.pid === Reflect.get(client, 'processID');
}
