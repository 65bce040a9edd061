import { RemandError } from '../../../errors.js';
import { foreignError } from './errors.js';
import { STAMP_TABLE } from './stamps.js';

/** What kind of file this is, and how a new one is laid out. */
export interface Format {
  readonly applicationId: number;
  readonly version: number;
  /** The statements that make its tables and indexes, each named as `store.<name>`. */
  readonly tables: string;
  /** Under `n`, the statements that take a file from format `n` to `n + 1`. */
  readonly upgrades?: Readonly<Record<number, string>>;
}

export type Parameter = string | number | null | Uint8Array;

/** SQLite itself: no lock is taken, and no error is reworded. The file is attached as `store`. */
export interface Connection {
  exec(sql: string): void;
  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined;
  /** Does nothing outside a transaction. */
  rollBack(): void;
}

export const BLANK = 0;

/** Throws, having written nothing, if the file is not one that this release may use. */
export function storedVersion(connection: Connection, path: string, format: Format): number {
  const read = (sql: string): number => Number(Object.values(connection.get<object>(sql) ?? {})[0]);
  const applicationId = read('PRAGMA store.application_id');
  const version = read('PRAGMA store.user_version');
  const tables = `SELECT count(*) FROM store.sqlite_schema WHERE name <> '${STAMP_TABLE}'`;
  if (applicationId === 0 && version === BLANK && read(tables) === 0) return BLANK;
  if (applicationId !== format.applicationId || version <= BLANK) throw foreignError(path);
  if (version <= format.version) return version;
  const message = `${path} has format ${version}, and this release of Remand reads up to ${format.version}: upgrade Remand`;
  throw new RemandError('store-newer', message);
}

/** To be called in a transaction. Another process may have done the work while this one waited for it. */
export function upgrade(connection: Connection, path: string, format: Format): void {
  const stored = storedVersion(connection, path, format);
  if (stored === format.version) return;
  if (stored === BLANK) connection.exec(`${format.tables}; PRAGMA store.application_id = ${format.applicationId}`);
  for (let from = stored; stored !== BLANK && from < format.version; from++) {
    const statements = format.upgrades?.[from];
    if (statements === undefined) throw new Error(`there is no upgrade from format ${from}`);
    connection.exec(statements);
  }
  connection.exec(`PRAGMA store.user_version = ${format.version}`);
}

/** Commits what the work wrote, or nothing if it throws. */
export function atomically<Result>(
  connection: Connection,
  begin: 'BEGIN' | 'BEGIN IMMEDIATE',
  work: () => Result,
): Result {
  try {
    connection.get(begin);
    const result = work();
    connection.get('COMMIT');
    return result;
  } finally {
    connection.rollBack();
  }
}
