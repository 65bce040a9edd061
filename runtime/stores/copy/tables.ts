import { cursorAtStart } from '../../engine/calls/pruning.js';
import { type Statement, sql, type Value } from '../inbox/database.js';
import { BATCH_ROWS, type Contents, type Part, pages } from './side.js';

type Row = Readonly<Record<string, Value>>;

/** A table that has the same columns in every database, all of them text or integers, and names a run by its id. */
interface Table {
  readonly name: string;
  readonly part: Part;
  /** The columns that order its rows and tell them apart. */
  readonly order: readonly string[];
  /** The `order` is one column that each database numbers by itself. */
  readonly isNumbered?: boolean;
  /** For a row that the target has. Default: `DO NOTHING`. */
  readonly onConflict?: string;
  readonly adapt?: (row: Row) => Row;
}

/** A table that is listed here is copied whole, and fenced in the source. */
export const TABLES: readonly Table[] = [
  {
    name: 'tokens',
    part: 'inbox',
    order: ['rowid'],
    isNumbered: true,
    onConflict: '(id) DO UPDATE SET revoked = coalesce(tokens.revoked, excluded.revoked)',
  },
  { name: 'sessions', part: 'inbox', order: ['digest'] },
  {
    name: 'receivers',
    part: 'inbox',
    order: ['digest'],
    onConflict: '(digest) DO UPDATE SET since = excluded.since WHERE excluded.since < receivers.since',
    // A cursor means nothing in another store. Every run is looked at once more, and `progress` says what is new in it.
    adapt: (row) => ({ ...row, cursor: cursorAtStart(String(row.cursor)) }),
  },
  { name: 'progress', part: 'inbox', order: ['receiver', 'run'] },
  { name: 'outbox', part: 'inbox', order: ['key'], isNumbered: true, adapt: (row) => ({ ...row, taken: 0 }) },
];

export async function copyTable(table: Table, from: Contents, into: Contents): Promise<void> {
  const { part, order, isNumbered, onConflict = 'DO NOTHING', adapt = (row) => row } = table;
  const [name, ordering] = [sql([`store.${table.name}`]), order.map(column)];
  const next = (last: Row | undefined): Promise<Row[]> => {
    const after = last ? sql`(${ordering}) > (${order.map((key) => sql`${last[key] ?? null}`)})` : sql`true`;
    const named = ordering.map((key) => sql`${key} AS ${key}`);
    return from.query(
      part,
      sql`SELECT ${named}, * FROM ${name} AS copied WHERE ${after}
                                ORDER BY ${ordering.map((key) => sql`copied.${key}`)} LIMIT ${BATCH_ROWS}`,
    );
  };
  for await (const rows of pages<Row, Row>(next, adapt)) {
    const columns = Object.keys(rows[0] ?? {}).filter((key) => !(isNumbered && order.includes(key)));
    const values = rows.map((row) => sql`(${columns.map((key) => sql`${row[key] ?? null}`)})`);
    await into.query(
      part,
      sql`INSERT INTO ${name} (${columns.map(column)}) VALUES ${values} ON CONFLICT ${sql([onConflict])}`,
    );
  }
}

function column(name: string): Statement {
  return sql([`"${name.replaceAll('"', '""')}"`]);
}
