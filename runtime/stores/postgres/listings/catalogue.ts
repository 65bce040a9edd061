import type { ListedRun, RequestAddress, RequestQuery, RunQuery } from '../../../engine/store.js';
import type { Candidate } from '../../polling/dispatcher.js';
import { ALL, ANYONE } from '../../polling/tables.js';
import { isStorable } from '../connection/statements.js';
import type { Queryable } from '../database.js';
import { FUNCTION } from '../log/sql.js';

const CANDIDATE = 'key, id, due, seq AS version';
const ADDRESS = 'requests.id, (SELECT id FROM store.runs WHERE key = requests.run) AS "runId"';

/**
 * Both take the first few under each of some names, and merge them. With `=`, the planner would go by how common the
 * average name is, and may then read the whole table for a rare one. So each is written as a range of its own index.
 */
export const LISTINGS = `
CREATE FUNCTION store.waiting_for(names text[], after text, person text, flow text, most bigint)
RETURNS TABLE (id text, "runId" text) ${FUNCTION} AS $$
#variable_conflict use_column
DECLARE after_key bigint := coalesce((SELECT key FROM store.requests WHERE id = after), 0);
BEGIN
  RETURN QUERY SELECT address.id::text, address."runId"::text FROM (
    SELECT DISTINCT request FROM unnest(names) AS wanted, LATERAL (
      SELECT request FROM store.waiting WHERE (name, request) > (wanted, after_key) AND name <= wanted
        AND (person IS NULL OR person <> ALL (excluded)) AND (flow IS NULL OR workflow = flow)
      ORDER BY name, request LIMIT most
    ) AS firsts ORDER BY request LIMIT most
  ) AS page, LATERAL (SELECT ${ADDRESS} FROM store.requests WHERE key = request OFFSET 0) AS address ORDER BY request;
END $$;

CREATE FUNCTION store.free(fingerprints text[], most bigint)
RETURNS TABLE (key bigint, id text, due bigint, version int) ${FUNCTION} AS $$
#variable_conflict use_column
BEGIN
  RETURN QUERY SELECT key, id::text, due, version FROM unnest(fingerprints) AS wanted, LATERAL (
    SELECT ${CANDIDATE} FROM store.runs WHERE active AND owner IS NULL AND fingerprint BETWEEN wanted AND wanted
    ORDER BY fingerprint, key LIMIT most
  ) AS oldest ORDER BY key LIMIT most;
END $$`;

/** Finds runs and requests without reading their logs. Each query walks an index and stops at its limit. */
export class Catalogue {
  readonly #database: Queryable;

  constructor(database: Queryable) {
    this.#database = database;
  }

  async runs({ workflow, status, starter, after, limit }: RunQuery): Promise<ListedRun[]> {
    if (!isStorable(workflow ?? null)) return [];
    return this.#database.query(
      `SELECT id, workflow, fingerprint, status FROM store.runs
       WHERE status <> 'pruned' AND ($1::text IS NULL OR key < (SELECT key FROM store.runs WHERE id = $1))
         AND ($2::text IS NULL OR workflow = $2) AND ($3::text IS NULL OR status = $3)
         AND ($5::text IS NULL OR starter = $5 OR starter IS NULL)
       ORDER BY key DESC LIMIT $4`,
      after ?? null,
      workflow ?? null,
      status ?? null,
      limit,
      starter === undefined ? null : isStorable(starter) ? starter : '',
    );
  }

  async requests({ person, workflow, after, limit }: RequestQuery): Promise<RequestAddress[]> {
    if (!isStorable(workflow ?? null)) return [];
    return this.#database.query(
      'SELECT * FROM store.waiting_for($1, $2, $3, $4, $5)',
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

  /** A run that is first in its queue and has not begun is due before all others. */
  due(by: number, limit: number | null): Promise<Candidate[]> {
    return this.#database.query(
      `(SELECT key, id, 0 AS due, seq AS version FROM store.runs
        WHERE key = ANY (ARRAY(SELECT head FROM store.queues WHERE waiting ORDER BY head LIMIT $2)))
       UNION ALL (SELECT ${CANDIDATE} FROM store.runs WHERE due <= $1 ORDER BY due LIMIT $2) ORDER BY due`,
      by,
      limit,
    );
  }

  free(fingerprints: readonly string[], limit: number): Promise<Candidate[]> {
    return this.#database.query('SELECT * FROM store.free($1, $2)', fingerprints, limit);
  }
}
