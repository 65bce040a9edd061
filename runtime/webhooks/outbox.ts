import type { Database } from '../stores/sqlite/database.js';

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

export interface QueuedMessage extends NewMessage {
  key: number;
  run: string;
  attempts: number;
  /** How many times in a row the receiver had asked for less when this was taken. Above 0, this goes out alone. */
  throttles: number;
}

/** When a receiver that has asked for less may be tried again. */
export interface Pause {
  /** By our own back-off, which a new start ends. */
  until: number;
  /** By its `Retry-After`, which holds through a restart. */
  retryAfter: number;
}

/** The end of the pause of a receiver that has answered 410. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/**
 * The undelivered messages of one receiver, and how far the engine's changes and each run's log have been read for it.
 * Each write first checks that what it read is unchanged, so any number of processes may share the outbox. Only the
 * oldest message of a run has a `due` time, which keeps the messages of that run in order.
 */
export class Outbox {
  readonly #database: Database;
  readonly #receiver: string;

  constructor(database: Database, receiver: string) {
    this.#database = database;
    this.#receiver = receiver;
  }

  /** The cursor for `engine.changes`, and when the receiver was subscribed. Nothing until `begin`. */
  position(): { cursor: string; since: number } | undefined {
    return this.#database.get('SELECT cursor, since FROM receivers WHERE digest = ?', this.#receiver);
  }

  begin(cursor: string, since: number, runIds: Iterable<string>): void {
    this.#database.transaction(() => {
      if (this.position()) return;
      this.#database.run(
        'INSERT INTO receivers (digest, cursor, since) VALUES (?, ?, ?)',
        this.#receiver,
        cursor,
        since,
      );
      this.#mark(runIds);
    });
  }

  /** Moves the cursor and notes the runs that it passed in one write, so a crash loses none of them. */
  advance(from: string, to: string, runIds: readonly string[]): void {
    this.#database.transaction(() => {
      if (this.position()?.cursor !== from) return;
      this.#database.run('UPDATE receivers SET cursor = ? WHERE digest = ?', to, this.#receiver);
      this.#mark(runIds);
    });
  }

  unread(limit: number): Progress[] {
    const sql = 'SELECT run, seq, at, marks FROM progress WHERE receiver = ? AND due <= ? ORDER BY due LIMIT ?';
    return this.#database.all(sql, this.#receiver, Date.now(), limit);
  }

  /** Stores the messages for the events up to `last`. A run that changed again in the meantime stays unread. */
  enqueue(read: Progress, last: Pick<Progress, 'seq' | 'at'>, messages: readonly NewMessage[]): void {
    const [database, receiver] = [this.#database, this.#receiver];
    database.transaction(() => {
      const sql = `UPDATE progress SET seq = ?, at = ?, due = iif(marks = ?, NULL, due)
                   WHERE receiver = ? AND run = ? AND seq = ? AND at IS ? RETURNING 1`;
      if (database.all(sql, last.seq, last.at, read.marks, receiver, read.run, read.seq, read.at).length === 0) return;
      for (const { id, body } of messages) {
        database.run('INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, 0, NULL, 0)', receiver, read.run, id, body);
      }
      this.#promote(read.run);
    });
  }

  readLater({ run }: Progress, due: number): void {
    this.#database.run('UPDATE progress SET due = ? WHERE receiver = ? AND run = ?', due, this.#receiver, run);
  }

  /** Reserves the next message until a time by which its sender has finished or died. */
  take(until: number): QueuedMessage | undefined {
    const sql = `SELECT outbox.*, throttles FROM receivers CROSS JOIN outbox ON receiver = digest
                 WHERE digest = ?1 AND max(paused_until, retry_after) <= ?2 AND due <= ?2 AND taken <= ?2
                 ORDER BY due LIMIT 1`;
    const next = (): QueuedMessage | undefined => this.#database.get(sql, this.#receiver, Date.now());
    if (!next()) return undefined;
    return this.#database.transaction(() => {
      const message = next();
      if (!message) return undefined;
      this.#database.run('UPDATE outbox SET taken = ? WHERE key = ?', until, message.key);
      // After a pause, one message tests the receiver while the others keep waiting.
      if (message.throttles > 0) this.#setPause(message.throttles, until);
      return message;
    });
  }

  /** A key may have been reused by the time a stalled sender reports, so the id is checked too. */
  delivered(message: QueuedMessage): void {
    const { key, id, run } = message;
    this.#database.transaction(() => {
      this.#database.run('DELETE FROM outbox WHERE key = ? AND id = ? AND receiver = ?', key, id, this.#receiver);
      this.#promote(run);
      this.#endPause(message);
    });
  }

  /** With a `pause`, the receiver's other messages wait too. */
  sendLater(message: QueuedMessage, due: number, pause?: Pause): void {
    const [database, receiver] = [this.#database, this.#receiver];
    const requeue =
      'UPDATE outbox SET attempts = attempts + 1, due = ?, taken = 0 WHERE key = ? AND id = ? AND receiver = ?';
    // Messages that were in flight together count as one throttle, and the longest of their pauses holds.
    const throttle = `UPDATE receivers SET throttles = ?1 + 1, retry_after = max(retry_after, ?3),
                      paused_until = iif(throttles > ?1, max(paused_until, ?2), ?2) WHERE digest = ?4`;
    database.transaction(() => {
      database.run(requeue, due, message.key, message.id, receiver);
      if (pause) database.run(throttle, message.throttles, pause.until, pause.retryAfter, receiver);
      else this.#endPause(message);
    });
  }

  /** Whether the receiver has answered 410 since the last `retryNow`. */
  isGone(): boolean {
    const sql = 'SELECT 1 FROM receivers WHERE digest = ? AND paused_until = ?';
    return this.#database.get(sql, this.#receiver, NEVER) !== undefined;
  }

  /** Ends every wait but a `Retry-After`: whoever restarts the server has usually mended something. */
  retryNow(): void {
    for (const table of ['outbox', 'progress']) {
      this.#database.run(`UPDATE ${table} SET due = 0 WHERE receiver = ? AND due > ?`, this.#receiver, Date.now());
    }
    this.#database.run('UPDATE receivers SET paused_until = 0 WHERE digest = ?', this.#receiver);
  }

  /** Only the message that tested the receiver ends its pause. One that was already in flight says nothing new. */
  #endPause({ throttles }: QueuedMessage): void {
    if (throttles > 0) this.#setPause(0, 0);
  }

  #setPause(throttles: number, until: number): void {
    const sql = 'UPDATE receivers SET throttles = ?, paused_until = ? WHERE digest = ?';
    this.#database.run(sql, throttles, until, this.#receiver);
  }

  #mark(runIds: Iterable<string>): void {
    const sql = `INSERT INTO progress VALUES (?, ?, 0, 1, ?, NULL)
                 ON CONFLICT DO UPDATE SET marks = marks + 1, due = coalesce(due, excluded.due)`;
    for (const run of runIds) this.#database.run(sql, this.#receiver, run, Date.now());
  }

  #promote(run: string): void {
    const sql = `UPDATE outbox SET due = ?
                 WHERE due IS NULL AND key = (SELECT min(key) FROM outbox WHERE receiver = ? AND run = ?)`;
    this.#database.run(sql, Date.now(), this.#receiver, run);
  }
}
