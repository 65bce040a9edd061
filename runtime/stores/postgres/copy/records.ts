import {
  BATCH_BYTES,
  BATCH_ROWS,
  type Contents,
  pages,
  type RequestRecord,
  type RunRecord,
  type StoredManifest,
  type StoredRun,
} from '../../copy/side.js';
import { isStorable } from '../connection/statements.js';
import type { Queryable } from '../database.js';
import { lockQueues } from '../log/queues.js';
import { parseList } from '../log/reads.js';
import { PRUNED } from '../pruner.js';

const RUNS = `
  SELECT key, id, workflow, fingerprint, status, active, due, seq AS length, indexed, ending, position, queue, starter,
    queue IS NOT NULL AND NOT EXISTS (SELECT FROM store.queues WHERE queues.key = queue AND head = runs.key AND NOT waiting) AS queued
  FROM store.runs WHERE key > $1 ORDER BY key LIMIT ${BATCH_ROWS}`;

const ADD_RUNS = `
  WITH added AS (
    INSERT INTO store.runs (id, workflow, fingerprint, status, active, due, seq, indexed, ending, position, queue, starter)
    SELECT * FROM json_to_recordset($1) AS (id text, workflow text, fingerprint text, status text, active boolean,
      due bigint, length int, indexed boolean, ending text, position bigint, queue text, starter text)
    RETURNING key, ending
  ) INSERT INTO store.changes SELECT key FROM added WHERE ending IS NULL`;

/** The run that has begun comes first, even where a restore had brought back an older one that waits. */
const ADD_HEADS = `
  UPDATE store.queues SET head = (SELECT key FROM store.runs WHERE id = first.id), waiting = first.queued FROM (
    SELECT DISTINCT ON (queue) * FROM ROWS FROM (json_to_recordset($1) AS (id text, queue text, queued boolean))
      WITH ORDINALITY AS given (id, queue, queued, place) ORDER BY queue, queued, place
  ) AS first WHERE queues.key = first.queue AND (head IS NULL OR NOT first.queued)`;

const EVENTS = `
  SELECT run, (SELECT id FROM store.runs WHERE key = run) AS "runId", seq, body FROM (
    SELECT *, sum(octet_length(body)) OVER (ORDER BY run, seq) - octet_length(body) AS before
    FROM (SELECT * FROM store.events WHERE (run, seq) > ($1, $2) ORDER BY run, seq LIMIT ${BATCH_ROWS}) AS page
  ) AS measured WHERE before < ${BATCH_BYTES} ORDER BY run, seq`;

const ADD_EVENTS = `
  INSERT INTO store.events (run, seq, body)
  SELECT (SELECT key FROM store.runs WHERE id = given.id), seq, '[' || body || ']'
  FROM unnest($1::text[], $2::int[], $3::text[]) AS given (id, seq, body)`;

const REQUESTS = `
  SELECT key, id, (SELECT id FROM store.runs WHERE key = run) AS "runId",
    to_json(ARRAY(SELECT name FROM store.waiting WHERE request = key)) AS names,
    coalesce((SELECT to_json(excluded) FROM store.waiting WHERE request = key LIMIT 1), '[]') AS excluded
  FROM store.requests WHERE key > $1 ORDER BY key LIMIT ${BATCH_ROWS}`;

const ADD_REQUESTS = `
  WITH given AS (
    SELECT * FROM json_to_recordset($1) AS (id text, "runId" text, names text[], excluded text[])
  ), added AS (
    INSERT INTO store.requests (id, run) SELECT id, (SELECT key FROM store.runs WHERE id = "runId") FROM given RETURNING *
  ) INSERT INTO store.waiting (request, name, workflow, excluded)
  SELECT key, unnest(names), (SELECT workflow FROM store.runs WHERE key = run), excluded FROM added JOIN given USING (id)`;

/** The update locks a manifest that is there, so that no pruning drops it before the runs that name it can be seen. */
const ADD_MANIFEST =
  'INSERT INTO store.manifests VALUES ($1, $2) ON CONFLICT (digest) DO UPDATE SET body = manifests.body';

type Keyed<Item> = Item & { readonly key: number };
type RunRow = Keyed<StoredRun> & { readonly ending: string | null; readonly position: number };

interface Append {
  readonly run: number;
  readonly runId: string;
  readonly seq: number;
  readonly body: string;
}

export function recordsOf(
  transaction: Queryable,
): Pick<Contents, 'taken' | 'busyQueues' | 'runs' | 'manifests' | 'events' | 'requests'> {
  const write = async (sql: string, ...parameters: Parameters<Queryable['query']>[1][]): Promise<void> => {
    await transaction.query(sql, ...parameters);
  };
  return {
    async taken(runIds) {
      const sql = 'SELECT id FROM store.runs WHERE id = ANY ($1) ORDER BY key';
      return (await transaction.query<{ id: string }>(sql, runIds)).map(({ id }) => id);
    },
    async busyQueues(queues) {
      const sql = `${lockQueues('$1::text[]')} RETURNING key, head`;
      const rows = await transaction.query<{ key: string; head: number | null }>(sql, queues);
      return rows.filter(({ head }) => head !== null).map(({ key }) => key);
    },
    runs: {
      read: () =>
        pages(
          (last: RunRow | undefined) => transaction.query<RunRow>(RUNS, last?.key ?? 0),
          ({ ending, ...run }): RunRecord => (ending === null ? run : { id: run.id, ending, position: run.position }),
        ),
      async write(batch) {
        await write(ADD_RUNS, JSON.stringify(batch.map((run) => ('ending' in run ? { ...PRUNED, ...run } : run))));
        const exclusive = batch.flatMap((run) => ('ending' in run || run.queue === null ? [] : run));
        if (exclusive.length > 0) await write(ADD_HEADS, JSON.stringify(exclusive));
      },
    },
    manifests: {
      read: () =>
        pages(
          (last: StoredManifest | undefined) =>
            transaction.query<StoredManifest>(
              'SELECT digest, body FROM store.manifests WHERE digest > $1 ORDER BY digest LIMIT 1',
              last?.digest ?? '',
            ),
          (manifest) => manifest,
        ),
      async write(batch) {
        for (const { digest, body } of batch) await write(ADD_MANIFEST, digest, body);
      },
    },
    events: {
      read: () =>
        pages(
          (last: Append | undefined) => transaction.query<Append>(EVENTS, last?.run ?? 0, last?.seq ?? 0),
          eventsOf,
        ),
      write: (batch) =>
        write(
          ADD_EVENTS,
          batch.map(({ runId }) => runId),
          batch.map(({ seq }) => seq),
          batch.map(({ body }) => body),
        ),
    },
    requests: {
      read: () =>
        pages(
          (last: Keyed<RequestRecord> | undefined) => transaction.query<Keyed<RequestRecord>>(REQUESTS, last?.key ?? 0),
          (request): RequestRecord => request,
        ),
      write: (batch) =>
        write(
          ADD_REQUESTS,
          JSON.stringify(batch.map((request) => ({ ...request, excluded: request.excluded.filter(isStorable) }))),
        ),
    },
  };
}

/** An append that is not a list stays one damaged event. */
function eventsOf({ runId, seq, body }: Append): Omit<Append, 'run'>[] {
  const bodies = parseList(body)?.map((event) => JSON.stringify(event)) ?? [body];
  return bodies.map((event, index) => ({ runId, seq: seq - bodies.length + index + 1, body: event }));
}
