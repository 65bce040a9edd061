import { gunzipSync, gzipSync } from 'node:zlib';
import type { RunEvent } from '../../../schemas/run/events.js';
import { digest } from '../../../schemas/values/digest.js';
import { damagedError } from '../../engine/log/reading.js';
import type { RunRow } from './catalogue.js';
import type { Database } from './database.js';
import { EVENTS_PER_RUN } from './format.js';

/** A call into the driver costs as much as the insert itself, so the events of a write share statements. */
const MOST_ROWS = 8;
const INSERTS = Array.from(
  { length: MOST_ROWS + 1 },
  (_, rows) => `INSERT INTO events (key, body) VALUES ${Array(rows).fill('(?, ?)').join()}`,
);

/** Events, and the manifests that they name. */
export class Log {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  read({ key, id }: Pick<RunRow, 'key' | 'id'>, after: number): unknown[] {
    const first = key * EVENTS_PER_RUN;
    const sql = 'SELECT body FROM events WHERE key > ? AND key < ? ORDER BY key';
    return this.#database.all<{ body: string }>(sql, first + after, first + EVENTS_PER_RUN).map(({ body }, index) => {
      try {
        return JSON.parse(body);
      } catch {
        throw damagedError(id, `event ${after + index + 1} is not JSON`);
      }
    });
  }

  /** Tells an event from another that has taken its place, as after a restore. Its text begins with its time. */
  mark(run: number, seq: number): string {
    const row = this.#database.get('SELECT substr(body, 1, 200) FROM events WHERE key = ?', run * EVENTS_PER_RUN + seq);
    return digest(row).slice(0, 10);
  }

  append(run: number, events: readonly RunEvent[]): void {
    for (let first = 0; first < events.length; first += MOST_ROWS) {
      const rows: (number | string)[] = [];
      for (const event of events.slice(first, first + MOST_ROWS))
        rows.push(run * EVENTS_PER_RUN + event.seq, JSON.stringify(event));
      this.#database.get(INSERTS[rows.length / 2] ?? '', ...rows);
    }
  }

  /** Stores a manifest once, however many runs are pinned to it. */
  keep(name: string, manifest: object): void {
    if (this.#database.get('SELECT 1 FROM manifests WHERE digest = ?', name)) return;
    this.#database.run('INSERT INTO manifests VALUES (?, ?)', name, gzipSync(JSON.stringify(manifest)));
  }

  manifest(runId: string, name: string): unknown {
    const row = this.#database.get<{ gzipped: Uint8Array }>('SELECT gzipped FROM manifests WHERE digest = ?', name);
    try {
      return row && JSON.parse(gunzipSync(row.gzipped).toString());
    } catch {
      throw damagedError(runId, 'its manifest is not as it was stored');
    }
  }
}
