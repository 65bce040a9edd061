import { CLOCK, EPOCH, FUNCTION } from './sql.js';

export interface ReadRow {
  /** Of the run among those that were asked for, from 1. */
  readonly place: number;
  readonly length: number;
  readonly owner: string | null;
  readonly indexed: boolean;
  /** The first run of its queue, if it waits in one. */
  readonly head: string | null;
  readonly epoch: number;
  readonly clock: number;
  /** One append. Both are null if there is none after the `seq` that was asked for. */
  readonly seq: number | null;
  readonly body: string | null;
}

/** The tails of some logs, all as of one moment, in no order. */
export const READ = `
CREATE FUNCTION store.read(ids text[], seqs int[])
RETURNS TABLE (
  place bigint, length int, owner text, indexed boolean, head text, epoch bigint, clock bigint, seq int, body text
) ${FUNCTION} AS $$
BEGIN
  PERFORM store.refuse_if_moved();
  epoch := ${EPOCH};
  clock := ${CLOCK};
  RETURN QUERY SELECT wanted.place, run.seq, run.owner::text, run.indexed, run.head, epoch, clock, tail.seq, tail.body
  FROM unnest(ids, seqs) WITH ORDINALITY AS wanted (id, after, place)
  CROSS JOIN LATERAL (
    SELECT *, CASE WHEN runs.queue IS NOT NULL THEN (
      SELECT first.id::text FROM store.runs AS first WHERE first.key = (
        SELECT queues.head FROM store.queues WHERE queues.key = runs.queue AND (queues.waiting OR queues.head <> runs.key)
      )
    ) END AS head FROM store.runs WHERE runs.id = wanted.id OFFSET 0
  ) AS run
  LEFT JOIN LATERAL (
    SELECT * FROM store.events WHERE events.run = run.key AND events.seq > wanted.after OFFSET 0
  ) AS tail ON true;
END $$`;
