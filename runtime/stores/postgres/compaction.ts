import type { PostgresDatabase, Queryable } from './database.js';

/** Pruners take turns: positions are then committed in their order, and no event is moved while it is being deleted. */
export const PRUNING_LOCK = "SELECT pg_advisory_xact_lock('store.runs'::regclass::oid::int, 0)";

const PAGES_AT_ONCE = 100;

const PAGES = "SELECT pg_relation_size('store.events') / current_setting('block_size')::int AS pages";

const MOVE = `
  WITH taken AS (
    DELETE FROM store.events WHERE ctid >= $2::tid AND ctid < $3::tid
    RETURNING *
  ), put AS (
    INSERT INTO store.events SELECT * FROM taken RETURNING (ctid::text::point)[0] AS page
  ) SELECT count(*) FILTER (WHERE page >= $1::bigint) > count(*) / 2 AS "isFull" FROM put`;

/**
 * `VACUUM` gives back only the empty end of a table, and pruning empties its start. `VACUUM FULL` would stop every run.
 * So the last events are written again, into the room before them. No run waits for that, since none changes an event.
 */
export async function compact(database: PostgresDatabase): Promise<void> {
  await database.maintain('VACUUM (SKIP_LOCKED) store.events, store.runs, store.changes, store.manifests');
  const [{ pages } = { pages: 0 }] = await database.query<{ pages: number }>(PAGES);
  let first = pages - PAGES_AT_ONCE;
  while (first > 0 && (await database.transaction((transaction) => moveForward(transaction, first), { isSlow: true })))
    first -= PAGES_AT_ONCE;
  await database.maintain('VACUUM (SKIP_LOCKED) store.events');
}

/** Gives false, having moved nothing, once there is no room before these pages. */
async function moveForward(transaction: Queryable, first: number): Promise<boolean> {
  await transaction.query(`${PRUNING_LOCK}; SAVEPOINT moving`);
  const [moved] = await transaction.query<{ isFull: boolean }>(
    MOVE,
    first,
    `(${first},0)`,
    `(${first + PAGES_AT_ONCE},0)`,
  );
  if (moved?.isFull) await transaction.query('ROLLBACK TO moving');
  return !moved?.isFull;
}
