import type { ListedRun, RequestAddress, RequestQuery, Store } from '../../../engine/store.js';
import type { Candidate } from '../../polling/dispatcher.js';
import { ALL, ANYONE } from '../../polling/tables.js';
import { isStorable } from '../connection/statements.js';
import type { Queryable } from '../database.js';

const CANDIDATE = 'key, id, due, seq AS version';
const ADDRESS = 'requests.id, (SELECT id FROM store.runs WHERE key = requests.run) AS "runId"';

/** Finds runs and requests without reading their logs. Each query walks an index and stops at its limit. */
export class Catalogue {
  readonly #database: Queryable;

  constructor(database: Queryable) {
    this.#database = database;
  }

  async runs({ workflow, status, after, limit }: Parameters<Store['runs']>[0]): Promise<ListedRun[]> {
    if (!isStorable(workflow ?? null)) return [];
    return this.#database.query(
      `SELECT id, workflow, fingerprint, status FROM store.runs
       WHERE status <> 'pruned' AND ($1::text IS NULL OR key < (SELECT key FROM store.runs WHERE id = $1))
         AND ($2::text IS NULL OR workflow = $2) AND ($3::text IS NULL OR status = $3)
       ORDER BY key DESC LIMIT $4`,
      after ?? null,
      workflow ?? null,
      status ?? null,
      limit,
    );
  }

  async requests({ person, workflow, after, limit }: RequestQuery): Promise<RequestAddress[]> {
    if (!isStorable(workflow ?? null)) return [];
    return this.#database.query(
      `SELECT ${ADDRESS} FROM store.requests WHERE key = ANY (ARRAY(
         SELECT DISTINCT request FROM unnest($1::text[]) AS names (name), LATERAL (
           SELECT request FROM store.waiting
           WHERE waiting.name = names.name AND request > coalesce((SELECT key FROM store.requests WHERE id = $2), 0)
             AND ($3::text IS NULL OR $3 <> ALL (excluded)) AND ($4::text IS NULL OR workflow = $4)
           ORDER BY request LIMIT $5
         ) AS firsts ORDER BY request LIMIT $5
       )) ORDER BY key`,
      person ? [ANYONE, ...person.keys.filter(isStorable)] : [ALL],
      after?.id ?? null,
      person && isStorable(person.name) ? person.name : null,
      workflow ?? null,
      limit,
    );
  }

  async findRequests(prefix: string): Promise<RequestAddress[]> {
    if (!isStorable(prefix)) return [];
    const sql = `SELECT ${ADDRESS} FROM store.requests WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 5`;
    return this.#database.query(sql, prefix, `${prefix}~`);
  }

  due(by: number, limit: number | null): Promise<Candidate[]> {
    return this.#database.query(`SELECT ${CANDIDATE} FROM store.runs WHERE due <= $1 ORDER BY due LIMIT $2`, by, limit);
  }

  free(fingerprints: readonly string[], limit: number): Promise<Candidate[]> {
    return this.#database.query(
      `SELECT oldest.* FROM unnest($1::text[]) AS versions (fingerprint), LATERAL (
         SELECT ${CANDIDATE} FROM store.runs WHERE active AND owner IS NULL AND runs.fingerprint = versions.fingerprint
         ORDER BY key LIMIT $2
       ) AS oldest ORDER BY key LIMIT $2`,
      fingerprints,
      limit,
    );
  }
}
