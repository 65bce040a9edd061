/** The database's clock, in milliseconds. */
export const CLOCK = `floor(date_part('epoch', clock_timestamp()) * 1000)::bigint`;

/** Differs after a restart, a failover and a restore, any of which may have put other events at the same `seq`. */
export const EPOCH = `(date_part('epoch', pg_postmaster_start_time()) * 1000)::bigint + 'store.runs'::regclass::oid::bigint`;

/**
 * What is sent often is a function, since its plans are kept, and PgBouncer may keep no prepared statement. A plan that
 * was made while a table was small must still be right when it is large.
 */
export const FUNCTION = `LANGUAGE plpgsql
  SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan`;

/** Says that the engine with this name is alive. */
export function beatOf(name: string): string {
  return `INSERT INTO store.owners VALUES (${name}, clock_timestamp())
          ON CONFLICT (name) DO UPDATE SET beat = excluded.beat, doubted = NULL`;
}
