import type { Database } from '../database.js';
import type { Parameter } from '../file/format.js';

/** A whole row, to be copied between two databases of one format. */
export type Row = Readonly<Record<string, Parameter>>;

/** Gives the key of the new row. `conflict` is an `ON CONFLICT` clause. */
export function insertRow(database: Database, table: string, row: Row, conflict = ''): number {
  const columns = Object.keys(row).map((name) => `"${name.replaceAll('"', '""')}"`);
  const sql = `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => '?').join()}) ${conflict}`;
  return database.run(sql, ...Object.values(row));
}

export function isWhole(database: Database): boolean {
  return database.get<{ integrity_check: string }>('PRAGMA store.integrity_check(1)')?.integrity_check === 'ok';
}
