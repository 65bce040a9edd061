import type { RequestAddress, RequestIndex, RequestQuery } from '../../engine/store.js';
import { ALL, ANYONE } from '../polling/tables.js';
import type { Database } from './database.js';

interface RequestRow extends RequestAddress {
  readonly key: number;
}

/** In SQL: the id of the request's run, which may have been pruned. */
export const RUN_ID = 'coalesce((SELECT id FROM runs WHERE key = run), (SELECT id FROM pruned WHERE key = run))';
const ROWS = 'SELECT requests.key, requests.id, runs.id AS runId FROM requests JOIN runs ON runs.key = requests.run';

/** The tables that find requests: by id, and by whom they wait for. */
export class RequestCatalogue {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  save(run: number, { id, isOpen, audience = [ANYONE], excluded }: RequestIndex): void {
    const database = this.#database;
    const stored = database.get<{ key: number; names: string; excluded: string }>(
      'SELECT key, names, excluded FROM requests WHERE id = ?',
      id,
    );
    const names = isOpen ? [ALL, ...audience] : [];
    const columns = [JSON.stringify(names), JSON.stringify(excluded)] as const;
    if (stored?.names === columns[0] && stored.excluded === columns[1]) return;
    const key =
      stored?.key ??
      database.run('INSERT INTO requests (id, run, names, excluded) VALUES (?, ?, ?, ?)', id, run, ...columns);
    if (stored) {
      const listed: string[] = JSON.parse(stored.names);
      for (const name of listed) database.run('DELETE FROM waiting WHERE name = ? AND request = ?', name, key);
      // A request never opens again, so a closed one is not worth writing a page for.
      if (isOpen) database.run('UPDATE requests SET names = ?, excluded = ? WHERE key = ?', ...columns, key);
    }
    for (const name of names) database.run('INSERT INTO waiting VALUES (?, ?)', name, key);
  }

  startingWith(prefix: string): RequestAddress[] {
    const sql = `SELECT id, ${RUN_ID} AS runId
                 FROM requests WHERE id >= ? AND id < ? AND runId IS NOT NULL LIMIT 5`;
    return addresses(this.#database.all(sql, prefix, `${prefix}~`));
  }

  waiting({ person, workflow, after, limit }: RequestQuery): RequestAddress[] {
    const from = after && this.#database.get<{ key: number }>('SELECT key FROM requests WHERE id = ?', after.id);
    // A name is looked for with its quotes, in the text of a JSON list.
    const sql = `${ROWS} JOIN waiting ON waiting.request = requests.key
                 WHERE waiting.name = ? AND waiting.request > ? AND NOT instr(requests.excluded, ?)
                 AND runs.workflow = coalesce(?, runs.workflow) ORDER BY waiting.request LIMIT ?`;
    const excluded = person ? JSON.stringify(person.name) : '\n';
    const rows = (person ? [ANYONE, ...person.keys] : [ALL]).flatMap((name) =>
      this.#database.all<RequestRow>(sql, name, from?.key ?? 0, excluded, workflow ?? null, limit),
    );
    const distinct = [...new Map(rows.map((row) => [row.key, row])).values()];
    return addresses(distinct.sort((left, right) => left.key - right.key).slice(0, limit));
  }
}

function addresses(rows: readonly RequestRow[]): RequestAddress[] {
  return rows.map(({ id, runId }) => ({ id, runId }));
}
