import { gunzipSync, gzipSync } from 'node:zlib';
import { BATCH_BYTES, BATCH_ROWS, type Contents, pages, type RunRecord, type StoredRun } from '../../copy/side.js';
import { ALL } from '../../polling/tables.js';
import { highest, LENGTH, type PrunedRow, type RunRow } from '../catalogue.js';
import type { Database } from '../database.js';
import { EVENTS_PER_RUN } from '../format.js';
import { Queues } from '../queues.js';
import { RUN_ID } from '../requests.js';

const KEY_OF = 'coalesce((SELECT key FROM runs WHERE id = ?1), (SELECT key FROM pruned WHERE id = ?1))';

const EVENTS = `
  SELECT page.key, runs.id AS runId, page.key % ${EVENTS_PER_RUN} AS seq, body FROM (
    SELECT key, sum(size) OVER (ORDER BY key) - size AS before
    FROM (SELECT key, octet_length(body) AS size FROM events WHERE key > ? ORDER BY key LIMIT ${BATCH_ROWS})
  ) AS page CROSS JOIN events ON events.key = page.key LEFT JOIN runs ON runs.key = events.run
  WHERE before < ${BATCH_BYTES} ORDER BY page.key`;

/** `names` is not kept up once a request has closed. */
const REQUESTS = `
  SELECT key, id, ${RUN_ID} AS runId, excluded,
    iif(EXISTS (SELECT 1 FROM waiting WHERE name = '${ALL}' AND request = key), names, '[]') AS names
  FROM requests WHERE key > ? ORDER BY key LIMIT ${BATCH_ROWS}`;

interface Keyed {
  readonly key: number;
}

/** For use in a transaction. */
export function recordsOf(
  database: Database,
): Pick<Contents, 'taken' | 'busyQueues' | 'runs' | 'manifests' | 'events' | 'requests'> {
  const after =
    <Row extends Keyed>(sql: string) =>
    (last: Row | undefined): Row[] =>
      database.all(sql, last?.key ?? 0);
  const each =
    <Item>(write: (item: Item) => void) =>
    async (batch: readonly Item[]): Promise<void> => {
      for (const item of batch) write(item);
    };
  return {
    taken: async (runIds) => runIds.filter((id) => database.number(`SELECT ${KEY_OF}`, id) > 0),
    busyQueues: async (queues) => queues.filter((queue) => new Queues(database).head(queue) !== undefined),
    runs: {
      read: () =>
        pages(
          (last: (RunRecord & Keyed) | undefined) => runsAfter(database, last?.key ?? 0),
          (run): RunRecord => run,
        ),
      write: each((run) => addRun(database, run)),
    },
    manifests: {
      read: () =>
        pages(
          after<Keyed & { digest: string; gzipped: Uint8Array }>(
            'SELECT rowid AS key, * FROM manifests WHERE rowid > ? ORDER BY rowid LIMIT 1',
          ),
          ({ digest, gzipped }) => unzipped(gzipped).map((body) => ({ digest, body })),
        ),
      write: each(({ digest, body }) =>
        database.run('INSERT INTO manifests VALUES (?, ?) ON CONFLICT DO NOTHING', digest, gzipSync(body)),
      ),
    },
    events: {
      read: () =>
        pages(after<Keyed & { runId: string | null; seq: number; body: string }>(EVENTS), ({ runId, seq, body }) =>
          runId === null ? [] : { runId, seq, body },
        ),
      write: each(({ runId, seq, body }) =>
        database.run(
          `INSERT INTO events (key, body) VALUES (${KEY_OF} * ${EVENTS_PER_RUN} + ?2, ?3)`,
          runId,
          seq,
          body,
        ),
      ),
    },
    requests: {
      read: () =>
        pages(
          after<Keyed & { id: string; runId: string | null; names: string; excluded: string }>(REQUESTS),
          ({ id, runId, names, excluded }) =>
            runId === null ? [] : { id, runId, names: JSON.parse(names), excluded: JSON.parse(excluded) },
        ),
      write: each(({ id, runId, names, excluded }) => {
        const sql = `INSERT INTO requests (run, id, names, excluded) VALUES (${KEY_OF}, ?2, ?3, ?4)`;
        const key = database.run(sql, runId, id, JSON.stringify(names), JSON.stringify(excluded));
        for (const name of names) database.run('INSERT INTO waiting VALUES (?, ?)', name, key);
      }),
    },
  };
}

/** Runs and pruned runs share one range of keys. */
function runsAfter(database: Database, key: number): (RunRecord & Keyed)[] {
  const page = `WHERE key > ? ORDER BY key LIMIT ${BATCH_ROWS}`;
  const runs = database
    .all<RunRow & { length: number }>(`SELECT *, ${LENGTH} AS length FROM runs ${page}`, key)
    // A log that is shorter than its row says has lost events, and must be seen to have.
    .map((run): StoredRun & Keyed => ({
      ...run,
      active: run.active === 1,
      indexed: run.indexed === 1,
      queued: run.queued === 1,
      length: Math.max(run.length, run.seq),
    }));
  const pruned = database.all<PrunedRow>(`SELECT * FROM pruned ${page}`, key);
  return [...runs, ...pruned].sort((left, right) => left.key - right.key).slice(0, BATCH_ROWS);
}

function addRun(database: Database, run: RunRecord): void {
  const next = `${highest('key')} + 1, ${highest('changed')} + 1`;
  if ('ending' in run) {
    const sql = `INSERT INTO pruned (key, changed, id, ending, position) VALUES (${next}, ?, ?, ?)`;
    database.run(sql, run.id, run.ending, run.position);
    return;
  }
  const { id, workflow, fingerprint, status, active, due, length, indexed, queue, queued, starter } = run;
  const sql = `INSERT INTO runs (key, changed, id, workflow, fingerprint, status, active, due, seq, indexed, queue, queued, starter)
               VALUES (${next}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
  database.run(
    sql,
    id,
    workflow,
    fingerprint,
    status,
    Number(active),
    due,
    length,
    Number(indexed),
    queue,
    Number(queued),
    starter,
  );
  if (queue !== null) new Queues(database).chooseHead(queue);
}

/** Nothing if it is damaged, which leaves its runs as unreadable as they were. */
function unzipped(gzipped: Uint8Array): string[] {
  try {
    return [gunzipSync(gzipped).toString()];
  } catch {
    return [];
  }
}
