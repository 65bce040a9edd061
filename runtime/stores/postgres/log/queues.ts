// The queues of exclusive runs. A run's row names its queue until it is over, and `queues` has the first run of each.
//
// Whoever writes to a run of a queue first updates that queue's row. So such writers take turns, the keys of its runs
// are in the order of their commits, and at a stricter level of isolation one with an old snapshot fails and is repeated.

export const QUEUES = `
  CREATE INDEX runs_queue ON store.runs (queue, key) WHERE queue IS NOT NULL;
  CREATE TABLE store.queues (key text COLLATE "C" PRIMARY KEY, head bigint, waiting boolean NOT NULL DEFAULT true);
  CREATE INDEX queues_waiting ON store.queues (head) WHERE waiting`;

/** In one order, and before any run, so that no writer waits for another in a circle. A new row has no `head` yet. */
export function lockQueues(keys: string): string {
  return `INSERT INTO store.queues (key) SELECT DISTINCT unnest(${keys}) ORDER BY 1
          ON CONFLICT (key) DO UPDATE SET head = queues.head`;
}

/** Within `store.append`, after the write `w` to the run with `run_key`. */
export const FOLLOW_QUEUE = `
  IF w.is_over THEN
    UPDATE store.queues SET waiting = true,
      head = (SELECT key FROM store.runs WHERE queue BETWEEN w.queue AND w.queue ORDER BY queue, key LIMIT 1)
    WHERE key = w.queue AND head = run_key;
  ELSE
    UPDATE store.queues SET head = run_key, waiting = w.queued WHERE key = w.queue AND coalesce(head, run_key) = run_key;
  END IF`;
