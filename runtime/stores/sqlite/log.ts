import { gunzipSync, gzipSync } from 'node:zlib';
import type { RunEvent } from '../../../schemas/run/events.js';
import { digest } from '../../../schemas/values/digest.js';
import { parseStoredEvent, parseStoredManifest } from '../../engine/log/reading.js';
import { RemandError } from '../../errors.js';
import { createPlan, type Plan } from '../../machine/index.js';
import type { Database } from './database.js';
import { EVENTS_PER_RUN } from './format.js';

/** Events and the manifests that they name. What cannot be read throws a plain `Error`. */
export class Log {
  readonly #database: Database;
  readonly #plans = new Map<string, Plan>();

  constructor(database: Database) {
    this.#database = database;
  }

  read(run: number, after: number, limit = -1): RunEvent[] {
    const first = run * EVENTS_PER_RUN;
    const sql = 'SELECT key, body FROM events WHERE key > ? AND key < ? ORDER BY key LIMIT ?';
    return this.#database
      .all<{ key: number; body: string }>(sql, first + after, first + EVENTS_PER_RUN, limit)
      .map(({ key, body }) => parseEvent(body, key - first));
  }

  /** Tells an event from another that has taken its place, as after a restore. Its text begins with its time. */
  mark(run: number, seq: number): string {
    const row = this.#database.get('SELECT substr(body, 1, 200) FROM events WHERE key = ?', run * EVENTS_PER_RUN + seq);
    return digest(row).slice(0, 10);
  }

  append(run: number, events: readonly RunEvent[]): void {
    for (const event of events) {
      if (event.seq >= EVENTS_PER_RUN) throw new RemandError('store-unavailable', 'the log of this run is full');
      const key = run * EVENTS_PER_RUN + event.seq;
      this.#database.run('INSERT INTO events (key, body) VALUES (?, ?)', key, JSON.stringify(event));
    }
  }

  /** Stores a manifest once, however many runs are pinned to it. */
  keep(plan: Plan): void {
    this.#plans.set(plan.digest, plan);
    if (this.#database.get('SELECT 1 FROM manifests WHERE digest = ?', plan.digest)) return;
    this.#database.run('INSERT INTO manifests VALUES (?, ?)', plan.digest, gzipSync(JSON.stringify(plan.manifest)));
  }

  readonly plan = (name: string): Plan => {
    const known = this.#plans.get(name);
    if (known) return known;
    const row = this.#database.get<{ gzipped: Uint8Array }>('SELECT gzipped FROM manifests WHERE digest = ?', name);
    if (!row) throw new Error('its manifest is missing');
    const stored: unknown = JSON.parse(gunzipSync(row.gzipped).toString());
    const plan = createPlan(parseStoredManifest(stored, name), name);
    this.#plans.set(name, plan);
    return plan;
  };
}

function parseEvent(body: string, seq: number): RunEvent {
  let stored: unknown;
  try {
    stored = JSON.parse(body);
  } catch {
    throw new Error(`event ${seq} is not JSON`);
  }
  return parseStoredEvent(stored, seq);
}
