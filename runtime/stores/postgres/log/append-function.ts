import { TURN_MS } from '../../polling/tables.js';
import { DURABLY } from '../database.js';
import { FOLLOW_QUEUE, lockQueues } from './queues.js';
import { beatOf, CLOCK, EPOCH, FUNCTION } from './sql.js';

/** What became of each write of a batch. */
export const RESULT = {
  stored: 's',
  /** Stored, while another engine has the lease. */
  storedBeside: 'b',
  refused: 'r',
  /** It is another writer's turn. */
  deferred: 'd',
  lacksManifest: 'm',
  /** An earlier try of this batch stored it, but the lease that it took has been lost since. */
  overtaken: 'o',
} as const;

/** An owner that is not in doubt stays for some seconds, which is long enough to take a lease in its name. */
const APPEAR = `PERFORM FROM store.owners WHERE name = me AND doubted IS NULL;
  IF NOT FOUND THEN ${beatOf('me')}; END IF`;

const TURN = `interval '${TURN_MS} ms'`;
/** A turn that would last longer than any can was given before the clock was set back. */
const IS_OTHERS_TURN = `coalesce(turn <> me AND turn_ends - moment BETWEEN '0' AND ${TURN}, false)`;

const QUEUE = 'CASE WHEN NOT w.is_over THEN w.queue END';

const WHY_NOT = `CASE
  WHEN EXISTS (SELECT FROM store.events WHERE run = runs.key AND seq = w.length AND batch = this_batch) THEN
    CASE WHEN w.hold AND owner IS DISTINCT FROM me THEN '${RESULT.overtaken}'
         WHEN owner <> me THEN '${RESULT.storedBeside}' ELSE '${RESULT.stored}' END
  WHEN seq = w.seq AND ${IS_OTHERS_TURN} THEN '${RESULT.deferred}'
  ELSE '${RESULT.refused}' END`;

const SAVE_REQUESTS = `
  FOR r IN SELECT * FROM json_to_recordset(w.requests) AS (id text, names text[], excluded text[]) LOOP
    SELECT key INTO request_key FROM store.requests WHERE id = r.id;
    IF FOUND THEN DELETE FROM store.waiting WHERE request = request_key;
    ELSE INSERT INTO store.requests (id, run) VALUES (r.id, run_key) RETURNING key INTO request_key;
    END IF;
    IF r.names <> '{}' THEN
      INSERT INTO store.waiting SELECT request_key, unnest(r.names), w.workflow, r.excluded;
    END IF;
  END LOOP`;

/**
 * Stores a batch of writes in one commit. The `UPDATE` is the fence: it finds the run only at the expected length, and
 * with a lease that allows the write. `bodies` has a line for each write. A batch that is sent again knows its own rows
 * by `this_batch`, and gives the same results. `queue_keys` names the queues of its exclusive runs, if it has any.
 */
export const APPEND = `
CREATE FUNCTION store.append(me text, this_batch bigint, writes json, bodies text, queue_keys text[])
RETURNS json ${FUNCTION} AS $$
DECLARE
  lines text[] := string_to_array(bodies, chr(10));
  moment timestamptz := clock_timestamp();
  epoch bigint := ${EPOCH};
  durability text := ${DURABLY};
  results text := '';
  hasAppeared boolean := false;
  w record; r record; run_key bigint; request_key bigint; holder text; result text;
BEGIN
  IF queue_keys IS NOT NULL THEN ${lockQueues('queue_keys')}; END IF;
  FOR w IN SELECT * FROM json_to_recordset(writes) AS (
    id text, seq int, length int, epoch bigint, hold boolean, workflow text, fingerprint text, status text,
    active boolean, due bigint, listed boolean, starved boolean, manifests text[], requests json,
    queue text, queued boolean, is_over boolean, starter text
  ) LOOP
    IF w.manifests IS NOT NULL THEN
      IF (SELECT count(*) FROM (SELECT FROM store.manifests WHERE digest = ANY (w.manifests) FOR KEY SHARE) AS kept)
          < cardinality(w.manifests) THEN
        results := results || '${RESULT.lacksManifest}';
        CONTINUE;
      END IF;
    END IF;
    IF w.hold AND NOT hasAppeared THEN
      ${APPEAR};
      hasAppeared := true;
    END IF;

    IF w.seq = 0 THEN
      INSERT INTO store.runs (id, workflow, fingerprint, status, active, due, seq, owner, held, queue, starter)
      VALUES (w.id, w.workflow, w.fingerprint, w.status, w.active, w.due, w.length, CASE WHEN w.hold THEN me END, this_batch,
        ${QUEUE}, w.starter)
      ON CONFLICT (id) DO NOTHING RETURNING key, owner INTO run_key, holder;
    ELSE
      UPDATE store.runs SET seq = w.length, fingerprint = w.fingerprint, status = w.status, active = w.active,
        due = w.due, indexed = true, turn = NULL, turn_ends = NULL, queue = ${QUEUE}, starter = w.starter,
        owner = CASE WHEN w.hold THEN me ELSE nullif(owner, me) END, held = CASE WHEN w.hold THEN this_batch ELSE held END
      WHERE id = w.id AND seq = w.seq AND w.epoch = epoch AND (NOT w.hold OR coalesce(owner, me) = me)
        AND NOT ${IS_OTHERS_TURN}
      RETURNING key, owner INTO run_key, holder;
    END IF;

    IF NOT FOUND THEN
      SELECT ${WHY_NOT} INTO result FROM store.runs WHERE id = w.id;
      IF w.starved AND result = '${RESULT.refused}' THEN
        UPDATE store.runs SET turn = me, turn_ends = moment + ${TURN}
        WHERE id = w.id AND seq <> w.seq AND NOT ${IS_OTHERS_TURN};
      END IF;
      results := results || coalesce(result, '${RESULT.refused}');
      CONTINUE;
    END IF;

    results := results || CASE WHEN holder <> me THEN '${RESULT.storedBeside}' ELSE '${RESULT.stored}' END;
    IF w.length > w.seq THEN
      INSERT INTO store.events VALUES (run_key, w.length, this_batch, lines[length(results)]);
    END IF;
    IF w.listed THEN
      INSERT INTO store.changes VALUES (run_key)
      ON CONFLICT (run) DO UPDATE SET number = NULL WHERE changes.number IS NOT NULL;
    END IF;
    IF w.requests IS NOT NULL THEN ${SAVE_REQUESTS}; END IF;
    IF w.queue IS NOT NULL THEN ${FOLLOW_QUEUE}; END IF;
  END LOOP;
  IF queue_keys IS NOT NULL THEN DELETE FROM store.queues WHERE key = ANY (queue_keys) AND head IS NULL; END IF;
  RETURN json_build_array(results, epoch, ${CLOCK});
END $$`;

/** As `append`, at half the cost, for the usual write: an engine that has a run's lease goes from one step to the next. */
export const EXTEND = `
CREATE FUNCTION store.extend(
  me text, this_batch bigint, run_id text, after int, length int, epoch bigint, is_active boolean, due_at bigint, line text
) RETURNS boolean ${FUNCTION} AS $$
DECLARE
  durability text := ${DURABLY};
BEGIN
  IF epoch <> ${EPOCH} THEN RETURN false; END IF;
  WITH run AS (
    UPDATE store.runs SET seq = length, active = is_active, due = due_at, held = this_batch
    WHERE id = run_id AND seq = after AND (owner = me) IS TRUE AND turn IS NULL AND indexed RETURNING key
  ) INSERT INTO store.events SELECT key, length, this_batch, line FROM run;
  RETURN FOUND;
END $$`;

/** Takes the leases of those runs that are still free, ahead of the worker's first write to them. */
export const RESERVE = `
CREATE FUNCTION store.reserve(me text, this_batch bigint, ids text[]) RETURNS SETOF text ${FUNCTION} AS $$
BEGIN
  ${APPEAR};
  RETURN QUERY UPDATE store.runs SET owner = me, held = this_batch WHERE key = ANY (ARRAY(
    SELECT key FROM store.runs WHERE id = ANY (ids) AND active AND coalesce(owner, me) = me
    FOR NO KEY UPDATE SKIP LOCKED
  )) RETURNING id::text;
END $$`;
