import { existsSync } from 'node:fs';
import type { Contents, Copy, Part, Side } from '../../copy/side.js';
import type { DatabaseFiles } from '../backup/archive.js';
import { Database, IN_MEMORY } from '../database.js';
import { FENCED, foreignError } from '../file/errors.js';
import { STAMP_TABLE } from '../file/stamps.js';
import { RUNS_FORMAT } from '../format.js';
import { execute, INBOX_FORMAT } from '../inbox-database.js';
import { Heartbeat } from '../presence.js';
import { recordsOf } from './records.js';

/** It is no part of a format, since a source keeps the format that it has. */
const COPIES =
  'CREATE TABLE IF NOT EXISTS store.copies (id TEXT PRIMARY KEY, state TEXT NOT NULL, message TEXT) STRICT';

/**
 * A source is not upgraded. So release 0.1.0 can go on with its file if the copy fails, and is told where the runs are
 * if it succeeds.
 */
export class SqliteSide implements Side {
  readonly name: string;
  readonly #databases: Record<Part, Database>;

  constructor(files: DatabaseFiles, role: 'source' | 'target') {
    const options = { upgrade: role === 'target' };
    const runs = new Database(files.runs, RUNS_FORMAT, options);
    try {
      if (!runs.has('runs')) throw foreignError(files.runs);
      const inbox = options.upgrade || existsSync(files.inbox) ? files.inbox : IN_MEMORY;
      this.#databases = { runs, inbox: new Database(inbox, INBOX_FORMAT, options) };
    } catch (thrown) {
      runs.close();
      throw thrown;
    }
    this.name = files.runs;
  }

  async copies(): Promise<Copy[]> {
    const { runs } = this.#databases;
    return runs.has('copies') ? runs.all('SELECT * FROM copies') : [];
  }

  async owners(): Promise<string[]> {
    const sql = 'SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL';
    return this.#databases.runs.all<{ owner: string }>(sql).map(({ owner }) => owner);
  }

  isInUse(owners: readonly string[]): Promise<boolean> {
    const heartbeat = new Heartbeat(this.name);
    // Release 0.1.0 does not say which of its engines are workers.
    const isOld = this.#databases.runs.number('PRAGMA store.user_version') === 1;
    return heartbeat.isAnyAlive([...owners, ...heartbeat.engines(isOld ? 'all' : 'workers')]);
  }

  /** The inbox commits first. Its rows can be brought again, and a target's inbox is never behind its runs. */
  transaction<Result>(work: (contents: Contents) => Promise<Result>): Promise<Result> {
    const databases = this.#databases;
    const { runs, inbox } = databases;
    const contents: Contents = {
      ...recordsOf(runs),
      query: async (part, statement) => execute(databases[part], statement),
      asSource: (read) => runs.asUpgraded(() => inbox.asUpgraded(read)),
      fence: async (part, message) => fence(databases[part], message),
    };
    return runs.longTransaction(() => {
      runs.run(COPIES);
      return inbox.longTransaction(() => work(contents));
    });
  }

  async close(): Promise<void> {
    for (const database of Object.values(this.#databases)) database.close();
  }
}

/** Triggers stop every writer, whatever its release. The view is for readers of this one: see `refuseIfMoved`. */
function fence(database: Database, message: string | undefined): void {
  const quote = (text: string, mark: string): string => `${mark}${text.replaceAll(mark, mark + mark)}${mark}`;
  const text = message && quote(message, "'");
  const refusal = `SELECT RAISE(ABORT, ${quote(`${FENCED}${message}`, "'")})`;
  const sql =
    "SELECT name FROM store.sqlite_schema WHERE type = 'table' AND name NOT IN ('copies', ?) AND name NOT LIKE 'sqlite%'";
  for (const { name } of database.all<{ name: string }>(sql, STAMP_TABLE)) {
    for (const write of ['INSERT', 'UPDATE', 'DELETE']) {
      const trigger = `store.${quote(`moved ${write} ${name}`, '"')}`;
      database.run(`DROP TRIGGER IF EXISTS ${trigger}`);
      if (text) database.run(`CREATE TRIGGER ${trigger} BEFORE ${write} ON ${quote(name, '"')} BEGIN ${refusal}; END`);
    }
  }
  database.run('DROP VIEW IF EXISTS store.moved');
  if (text) database.run(`CREATE VIEW store.moved AS SELECT ${text} AS message`);
}
