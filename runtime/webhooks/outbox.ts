import type { Database } from '../stores/sqlite/database.js';

/** How far the log of a run has been read. `marks` counts the times that the run was seen to change. */
export interface Progress {
  run: string;
  seq: number;
  /** The time of that event, by which it is known again. */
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
}

/**
 * What one receiver has yet to be told. Each write first checks that what was read still stands, so any number of
 * processes may share it. Only the oldest message of a run has a `due` time, which keeps that run's in order.
 */
export class Outbox {
  readonly #database: Database;
  readonly #receiver: string;

  constructor(database: Database, receiver: string) {
    this.#database = database;
    this.#receiver = receiver;
  }

  /** Nothing until `begin`. */
  place(): { cursor: string; since: number } | undefined {
    return this.#database.get('SELECT cursor, since FROM receivers WHERE digest = ?', this.#receiver);
  }

  begin(cursor: string, since: number, runIds: Iterable<string>): void {
    this.#database.transaction(() => {
      if (this.place()) return;
      this.#database.run('INSERT INTO receivers VALUES (?, ?, ?)', this.#receiver, cursor, since);
      this.#mark(runIds);
    });
  }

  /** Moves the cursor and notes the runs that it passed in one write, so a crash loses none of them. */
  advance(from: string, to: string, runIds: readonly string[]): void {
    this.#database.transaction(() => {
      if (this.place()?.cursor !== from) return;
      this.#database.run('UPDATE receivers SET cursor = ? WHERE digest = ?', to, this.#receiver);
      this.#mark(runIds);
    });
  }

  unread(limit: number): Progress[] {
    const sql = 'SELECT run, seq, at, marks FROM progress WHERE receiver = ? AND due <= ? ORDER BY due LIMIT ?';
    return this.#database.all(sql, this.#receiver, Date.now(), limit);
  }

  /** Stores the messages for the events up to `last`. A run that changed again in the meantime stays unread. */
  post(read: Progress, last: Pick<Progress, 'seq' | 'at'>, messages: readonly NewMessage[]): void {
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
    const sql = 'SELECT * FROM outbox WHERE receiver = ? AND due <= ? AND taken <= ? ORDER BY due LIMIT 1';
    const next = (): QueuedMessage | undefined => this.#database.get(sql, this.#receiver, Date.now(), Date.now());
    if (!next()) return undefined;
    return this.#database.transaction(() => {
      const message = next();
      if (message) this.#database.run('UPDATE outbox SET taken = ? WHERE key = ?', until, message.key);
      return message;
    });
  }

  /** A key may have been reused by the time a stalled sender reports, so the id is checked too. */
  delivered({ key, id, run }: QueuedMessage): void {
    this.#database.transaction(() => {
      this.#database.run('DELETE FROM outbox WHERE key = ? AND id = ? AND receiver = ?', key, id, this.#receiver);
      this.#promote(run);
    });
  }

  sendLater({ key, id }: QueuedMessage, due: number): void {
    const sql =
      'UPDATE outbox SET attempts = attempts + 1, due = ?, taken = 0 WHERE key = ? AND id = ? AND receiver = ?';
    this.#database.run(sql, due, key, id, this.#receiver);
  }

  /** Ends every wait: whoever restarts the server has usually mended something. */
  retryNow(): void {
    for (const table of ['outbox', 'progress']) {
      this.#database.run(`UPDATE ${table} SET due = 0 WHERE receiver = ? AND due > ?`, this.#receiver, Date.now());
    }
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
