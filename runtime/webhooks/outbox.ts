import { type InboxDatabase, NOW, rows, type Statement, sql, type Work } from '../stores/inbox/database.js';

/** How far the log of a run has been read. `marks` counts the times that the run was seen to change. */
export interface Progress {
  run: string;
  seq: number;
  /** The time of event `seq`. If that event has another time later on, the log was restored or replaced. */
  at: string | null;
  marks: number;
}

export interface NewMessage {
  id: string;
  body: string;
}

/** A run that has been pruned, and the message for the event that ended it, unless that came before the receiver did. */
export interface Pruned {
  run: string;
  seq: number;
  message?: NewMessage;
}

export interface QueuedMessage extends NewMessage {
  key: number;
  run: string;
  attempts: number;
  /** When this sender's reservation ends. If the row has another time, another sender has taken the message over. */
  taken: number;
  /** How many times in a row the receiver had asked for less when this was taken. Above 0, this goes out alone. */
  throttles: number;
}

/** How long a receiver that has asked for less is left alone. */
export interface Pause {
  /** By our own back-off, or for good after a 410. A new start ends either. */
  backOffMs: number | 'for-good';
  /** By its `Retry-After`, which holds through a restart. */
  retryAfterMs?: number;
}

interface Position {
  /** For `engine.changes`. */
  cursor: string;
  /** When the receiver was subscribed. */
  since: number;
  /** Whether it has answered 410 since the last `retryNow`. */
  isGone: boolean;
}

/** The end of a pause for good. */
const NEVER = Number.MAX_SAFE_INTEGER;
const MARKS_AT_ONCE = 100;

/**
 * The undelivered messages of one receiver, and how far the engine's changes and each run's log have been read for it.
 * Each write first checks that what it read is unchanged, so any number of processes may share the outbox. Only the
 * oldest message of a run has a `due` time, which keeps the messages of that run in order. All times are the database's.
 */
export class Outbox {
  readonly #database: InboxDatabase;
  readonly #receiver: string;
  /** Idle senders wake together, and share one look for a message. */
  #look: Promise<unknown[]> | undefined;

  constructor(database: InboxDatabase, receiver: string) {
    this.#database = database;
    this.#receiver = receiver;
  }

  async now(): Promise<number> {
    const [row] = await this.#database.query<{ now: number }>(sql`SELECT ${NOW} AS now`);
    return Number(row?.now);
  }

  /** Nothing until `begin`. */
  async position(): Promise<Position | undefined> {
    const [row] = await this.#database.query<{ cursor: string; since: number; paused_until: number }>(
      sql`SELECT cursor, since, paused_until FROM store.receivers WHERE digest = ${this.#receiver}`,
    );
    return row && { cursor: row.cursor, since: row.since, isGone: row.paused_until === NEVER };
  }

  begin(cursor: string, since: number, runIds: readonly string[]): Promise<void> {
    return this.#write(function* (receiver) {
      const added =
        yield sql`INSERT INTO store.receivers (digest, cursor, since) VALUES (${receiver}, ${cursor}, ${since})
                              ON CONFLICT DO NOTHING RETURNING 1`;
      if (added.length > 0) yield* mark(receiver, runIds);
    });
  }

  /** Moves the cursor and notes the runs that it passed in one write, so a crash loses none of them. */
  advance(from: string, to: string, runIds: readonly string[], pruned: readonly Pruned[] = []): Promise<void> {
    return this.#write(function* (receiver) {
      const moved = yield sql`UPDATE store.receivers SET cursor = ${to}
                              WHERE digest = ${receiver} AND cursor = ${from} RETURNING 1`;
      if (moved.length === 0) return;
      yield* forget(receiver, pruned);
      yield* mark(receiver, runIds);
    });
  }

  unread(limit: number): Promise<Progress[]> {
    return this.#database.query(sql`SELECT run, seq, at, marks FROM store.progress
                                    WHERE receiver = ${this.#receiver} AND due <= ${NOW} ORDER BY due LIMIT ${limit}`);
  }

  /** Stores the messages for the events up to `last`. A run that changed again in the meantime stays unread. */
  enqueue(read: Progress, last: Pick<Progress, 'seq' | 'at'>, messages: readonly NewMessage[]): Promise<void> {
    const { run, seq, at, marks } = read;
    return this.#write(function* (receiver) {
      const moved = yield sql`
        UPDATE store.progress SET seq = ${last.seq}, at = ${last.at}, due = CASE WHEN marks <> ${marks} THEN due END
        WHERE receiver = ${receiver} AND run = ${run} AND seq = ${seq} AND at IS NOT DISTINCT FROM ${at} RETURNING 1`;
      if (moved.length > 0) yield* add(receiver, run, messages);
    });
  }

  readLater({ run }: Progress, waitMs: number): Promise<void> {
    return this.#write(function* (receiver) {
      yield sql`UPDATE store.progress SET due = ${NOW} + ${waitMs} WHERE receiver = ${receiver} AND run = ${run}`;
    });
  }

  /** Reserves the next message for so long that its sender will have finished or died. */
  async take(reserveMs: number): Promise<QueuedMessage | undefined> {
    const next = sql`SELECT outbox.*, throttles FROM store.receivers CROSS JOIN store.outbox
                     WHERE digest = ${this.#receiver} AND receiver = digest AND paused_until <= ${NOW}
                       AND retry_after <= ${NOW} AND due <= ${NOW} AND taken <= ${NOW} ORDER BY due LIMIT 1`;
    this.#look ??= this.#database.query(next).finally(() => {
      this.#look = undefined;
    });
    if ((await this.#look).length === 0) return undefined;
    return this.#write(function* (receiver) {
      const [message] = yield* rows<QueuedMessage>(next);
      if (!message) return undefined;
      const until = sql`${NOW} + ${reserveMs}`;
      const [reserved] = yield* rows<Pick<QueuedMessage, 'taken'>>(
        sql`UPDATE store.outbox SET taken = ${until} WHERE key = ${message.key} RETURNING taken`,
      );
      // After a pause, one message tests the receiver while the others keep waiting.
      if (message.throttles > 0) yield setPause(receiver, message.throttles, until);
      return { ...message, ...reserved };
    });
  }

  delivered(message: QueuedMessage): Promise<void> {
    return this.#write(function* (receiver) {
      yield* remove(receiver, message);
      yield* endPause(receiver, message);
    });
  }

  /** The message was not sent. If it was to test the receiver after a pause, the next one does that. */
  drop(message: QueuedMessage): Promise<void> {
    return this.#write(function* (receiver) {
      yield* remove(receiver, message);
      if (message.throttles > 0) yield setPause(receiver, message.throttles, sql`0`);
    });
  }

  /** With a `pause`, the receiver's other messages wait too. A sender that was taken over changes nothing. */
  sendLater(message: QueuedMessage, waitMs: number, pause?: Pause): Promise<void> {
    const { key, id, taken, throttles } = message;
    return this.#write(function* (receiver) {
      const requeued = yield sql`UPDATE store.outbox SET attempts = attempts + 1, due = ${NOW} + ${waitMs}, taken = 0
                                 WHERE key = ${key} AND id = ${id} AND receiver = ${receiver} AND taken = ${taken} RETURNING 1`;
      if (requeued.length === 0) return;
      if (!pause) return yield* endPause(receiver, message);
      const until = pause.backOffMs === 'for-good' ? sql`${NEVER}` : sql`${NOW} + ${pause.backOffMs}`;
      const asked = sql`${NOW} + ${pause.retryAfterMs ?? 0}`;
      // Messages that were in flight together count as one throttle, and the longest of their pauses holds.
      yield sql`
        UPDATE store.receivers SET throttles = ${throttles + 1},
          retry_after = CASE WHEN retry_after > ${asked} THEN retry_after ELSE ${asked} END,
          paused_until = CASE WHEN throttles > ${throttles} AND paused_until > ${until} THEN paused_until ELSE ${until} END
        WHERE digest = ${receiver}`;
    });
  }

  /** Ends every wait but a `Retry-After`: whoever restarts the server has usually mended something. */
  retryNow(): Promise<void> {
    return this.#write(function* (receiver) {
      for (const table of [sql`store.outbox`, sql`store.progress`])
        yield sql`UPDATE ${table} SET due = 0 WHERE receiver = ${receiver} AND due > ${NOW}`;
      yield sql`UPDATE store.receivers SET paused_until = 0 WHERE digest = ${receiver}`;
    });
  }

  #write<Result>(work: (receiver: string) => Work<Result>): Promise<Result> {
    return this.#database.transaction(this.#receiver, () => work(this.#receiver));
  }
}

/** A key may have been reused by the time a stalled sender reports, so the id is checked too. */
function* remove(receiver: string, { key, id, run }: QueuedMessage): Work<void> {
  yield sql`DELETE FROM store.outbox WHERE key = ${key} AND id = ${id} AND receiver = ${receiver}`;
  yield promote(receiver, run);
}

/** Only the message that tested the receiver ends its pause. One that was already in flight says nothing new. */
function* endPause(receiver: string, { throttles }: QueuedMessage): Work<void> {
  if (throttles > 0) yield setPause(receiver, 0, sql`0`);
}

function setPause(receiver: string, throttles: number, until: Statement): Statement {
  return sql`UPDATE store.receivers SET throttles = ${throttles}, paused_until = ${until} WHERE digest = ${receiver}`;
}

function* mark(receiver: string, runIds: readonly string[]): Work<void> {
  // Postgres refuses a statement that would update one row twice.
  const added = [...new Set(runIds)].map((run) => sql`(${receiver}, ${run}, 0, 1, ${NOW})`);
  for (let start = 0; start < added.length; start += MARKS_AT_ONCE) {
    yield sql`INSERT INTO store.progress (receiver, run, seq, marks, due) VALUES ${added.slice(start, start + MARKS_AT_ONCE)}
              ON CONFLICT (receiver, run) DO UPDATE SET marks = progress.marks + 1, due = coalesce(progress.due, excluded.due)`;
  }
}

/** Messages that wait stay. If the end of a run had not been read, its message joins them. */
function* forget(receiver: string, pruned: readonly Pruned[]): Work<void> {
  if (pruned.length === 0) return;
  const read = yield* rows<Pick<Progress, 'run' | 'seq'>>(
    sql`DELETE FROM store.progress WHERE receiver = ${receiver} AND run IN (${pruned.map(({ run }) => sql`${run}`)})
        RETURNING run, seq`,
  );
  const readUntil = new Map(read.map(({ run, seq }) => [run, seq]));
  for (const { run, seq, message } of pruned)
    if (message && (readUntil.get(run) ?? 0) < seq) yield* add(receiver, run, [message]);
}

function* add(receiver: string, run: string, messages: readonly NewMessage[]): Work<void> {
  for (const { id, body } of messages) {
    yield sql`INSERT INTO store.outbox (receiver, run, id, body, attempts, taken)
              VALUES (${receiver}, ${run}, ${id}, ${body}, 0, 0)`;
  }
  if (messages.length > 0) yield promote(receiver, run);
}

function promote(receiver: string, run: string): Statement {
  return sql`UPDATE store.outbox SET due = ${NOW}
             WHERE due IS NULL AND key = (SELECT min(key) FROM store.outbox WHERE receiver = ${receiver} AND run = ${run})`;
}
