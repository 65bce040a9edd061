import { CLOCK, EPOCH, FUNCTION } from './sql.js';

export interface ReadRow {
  /** Of the run among those that were asked for, from 1. */
  readonly place: number;
  readonly length: number;
  readonly owner: string | null;
  readonly indexed: boolean;
  readonly epoch: number;
  readonly clock: number;
  /** One append. Both are null if there is none after the `seq` that was asked for. */
  readonly seq: number | null;
  readonly body: string | null;
}

/** The tails of some logs, all as of one moment, in no order. */
export const READ = `
CREATE FUNCTION store.read(ids text[], seqs int[])
RETURNS TABLE (place bigint, length int, owner text, indexed boolean, epoch bigint, clock bigint, seq int, body text)
${FUNCTION} AS $$
BEGIN
  PERFORM store.refuse_if_moved();
  epoch := ${EPOCH};
  clock := ${CLOCK};
  RETURN QUERY SELECT wanted.place, run.seq, run.owner::text, run.indexed, epoch, clock, tail.seq, tail.body
  FROM unnest(ids, seqs) WITH ORDINALITY AS wanted (id, after, place)
  CROSS JOIN LATERAL (SELECT * FROM store.runs WHERE runs.id = wanted.id OFFSET 0) AS run
  LEFT JOIN LATERAL (
    SELECT * FROM store.events WHERE events.run = run.key AND events.seq > wanted.after OFFSET 0
  ) AS tail ON true;
END $$`;
