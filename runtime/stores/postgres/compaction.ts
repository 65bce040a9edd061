import type { PostgresDatabase, Queryable } from './database.js';

/** Pruners take turns: positions are then committed in their order, and no event is moved while it is being deleted. */
export const PRUNING_LOCK = "SELECT pg_advisory_xact_lock('store.runs'::regclass::oid::int, 0)";

const PAGES_AT_ONCE = 100;
/** Enough for one short row to fill a page. */
const MOST_TRIES = 100;

/** Left to itself, it does not bother with a few dead rows, and then cannot cut off their pages. */
const VACUUM = 'VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON)';
const PAGES = "SELECT pg_relation_size('store.events') / current_setting('block_size')::int AS pages";

interface Place {
  readonly ctid: string;
  readonly page: number;
}

const PLACE = 'ctid, (ctid::text::point)[0] AS page';
const ON_PAGES = `SELECT ${PLACE} FROM store.events WHERE ctid >= $1::tid AND ctid < $2::tid`;
const MOVE = `WITH taken AS (DELETE FROM store.events WHERE ctid = ANY ($1::tid[]) RETURNING *)
              INSERT INTO store.events SELECT * FROM taken RETURNING ${PLACE}`;

/**
 * `VACUUM` gives back only the empty end of a table, and pruning empties its start. `VACUUM FULL` would stop every run.
 * So the last events are written again, into the room before them. No run waits for that, since none changes an event.
 */
export async function compact(database: PostgresDatabase): Promise<void> {
  await database.maintain(`${VACUUM} store.events, store.runs, store.changes, store.manifests`);
  const [{ pages } = { pages: 0 }] = await database.query<{ pages: number }>(PAGES);
  for (let first = pages - PAGES_AT_ONCE; first > 0; first -= PAGES_AT_ONCE) {
    const hasMoved = await database.transaction((transaction) => vacate(transaction, first, pages), { isSlow: true });
    if (!hasMoved) break;
  }
  await database.maintain(`${VACUUM} store.events`);
}

/** Gives false, having moved nothing, once there is no room before the pages from `first`. */
async function vacate(transaction: Queryable, first: number, pages: number): Promise<boolean> {
  await transaction.query(`${PRUNING_LOCK}; SAVEPOINT vacating`);
  let left = await transaction.query<Place>(ON_PAGES, `(${first},0)`, `(${first + PAGES_AT_ONCE},0)`);
  // A connection first fills the page that it last wrote to, which may be one of these.
  for (let tries = 0; left.length > 0 && tries < MOST_TRIES && left.every(({ page }) => page < pages); tries++) {
    const moved = await transaction.query<Place>(
      MOVE,
      left.map(({ ctid }) => ctid),
    );
    left = moved.filter(({ page }) => page >= first);
  }
  if (left.length > 0) await transaction.query('ROLLBACK TO vacating');
  return left.length === 0;
}
