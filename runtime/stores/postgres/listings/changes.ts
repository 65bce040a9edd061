import { PAGE_SIZE } from '../../../engine/api.js';
import { START_CURSOR } from '../../../engine/store.js';
import { RemandError } from '../../../errors.js';
import { DURABLY, type PostgresDatabase } from '../database.js';

// A number drawn by a writer is no cursor: 8 may commit after a reader has passed 9. So a writer only marks its run in
// `changes`, with no number. Readers number what has been marked, one reader at a time, and so in the order of their
// commits. Writers never wait for each other, and a long transaction elsewhere in the database holds nothing back.
//
// Numbers start from the clock, and `numberings` keeps the range of each round. After a restore, a cursor from the lost
// time falls in no range, and the listing starts from the beginning.

const CURSOR = /^(0|[1-8]\d{15})$/;
const MOST_NUMBERED = 5000;
const RANGES_KEPT_MICROSECONDS = 7 * 24 * 3600 * 1e6;

/** A row that is locked is being marked again, and is left for the next round. */
const NUMBER = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock('store.changes'::regclass::oid::int, 0), ${DURABLY};
  WITH marked AS (
    SELECT run FROM store.changes WHERE number IS NULL ORDER BY number, run LIMIT ${MOST_NUMBERED} FOR UPDATE SKIP LOCKED
  ), base AS (
    SELECT max(last) AS last, greatest(max(last), (date_part('epoch', clock_timestamp()) * 1e6)::bigint) AS number
    FROM store.numberings
  ), numbered AS (
    INSERT INTO store.changes SELECT run, number + row_number() OVER (ORDER BY run) FROM marked, base
    ON CONFLICT (run) DO UPDATE SET number = excluded.number RETURNING number
  ), forgotten AS (
    DELETE FROM store.numberings WHERE last < (SELECT last - ${RANGES_KEPT_MICROSECONDS} FROM base)
  )
  INSERT INTO store.numberings SELECT max(number), min(number) FROM numbered HAVING count(*) > 0`;

const COUNT_MARKED = `SELECT count(*) FROM (
  SELECT FROM store.changes WHERE number IS NULL ORDER BY number, run LIMIT ${MOST_NUMBERED}) AS marked`;

/** A cursor from before the oldest range that is kept is taken to stand. */
const PAGE = `
  WITH position AS (
    SELECT CASE WHEN (SELECT first FROM store.numberings WHERE last >= $1 ORDER BY last LIMIT 1) <= $1
                  OR (SELECT first FROM store.numberings ORDER BY last LIMIT 1) > $1 THEN $1::bigint ELSE 0 END AS after
  )
  SELECT coalesce(number, after) AS number, (SELECT id FROM store.runs WHERE key = run) FROM position LEFT JOIN LATERAL (
    SELECT * FROM store.changes WHERE number > after ORDER BY number LIMIT ${PAGE_SIZE}
  ) AS page ON true ORDER BY 1`;

export async function listChanges(
  database: PostgresDatabase,
  cursor?: string,
): Promise<{ runIds: string[]; cursor: string }> {
  if (cursor !== undefined && !CURSOR.test(cursor))
    throw new RemandError('option-invalid', 'that is not a cursor from this engine');
  for (let marked = MOST_NUMBERED; marked === MOST_NUMBERED; ) {
    marked = (await database.query<{ count: number }>(COUNT_MARKED))[0]?.count ?? 0;
    if (marked > 0) await database.query(NUMBER);
  }
  if (cursor === undefined) {
    const [newest] = await database.query<{ last: number | null }>('SELECT max(last) AS last FROM store.numberings');
    return { runIds: [], cursor: String(newest?.last ?? START_CURSOR) };
  }
  const rows = await database.query<{ number: number; id: string | null }>(PAGE, cursor);
  return { runIds: rows.flatMap(({ id }) => id ?? []), cursor: String(rows.at(-1)?.number ?? START_CURSOR) };
}
