import { randomInt } from 'node:crypto';
import { hostname } from 'node:os';
import { randomId } from '../../../engine/ids.js';
import type { PostgresDatabase } from '../database.js';
import { beatOf } from '../log/sql.js';
import { Standby } from './standby.js';

// A lease is an engine's name on a run, and lasts as long as that engine's row in `owners`. An engine renews its row
// every second while it holds any. Whoever wants a lease sweeps: a row that has been silent is first marked as doubted,
// and deleted only if it then stays silent. So time in which the server was down, or that its clock skipped, takes no
// lease away: every owner is given a while in which the server is known to have been there.

const BEAT_MS = 1000;
const SILENCE = `interval '5 seconds'`;

/** A time far ahead was written before the clock was set back. */
const isLongAgo = (column: string): string =>
  `${column} NOT BETWEEN clock_timestamp() - ${SILENCE} AND clock_timestamp() + ${SILENCE}`;

const SWEEP = `
  WITH silent AS (
    SELECT name, doubted FROM store.owners
    WHERE name <> $1 AND ${isLongAgo('coalesce(doubted, beat)')} FOR UPDATE SKIP LOCKED
  ), gone AS (
    DELETE FROM store.owners WHERE name IN (SELECT name FROM silent WHERE doubted IS NOT NULL)
  )
  UPDATE store.owners SET doubted = clock_timestamp() WHERE name IN (SELECT name FROM silent WHERE doubted IS NULL)`;

/** Leases from a reservation that was not used or an append that failed. One taken by a later batch is left. */
const RELEASE_UNWANTED = `
  UPDATE store.runs SET owner = NULL WHERE key = ANY (ARRAY(
    SELECT key FROM store.runs WHERE owner = $1 AND held <= $2 AND id NOT IN (SELECT unnest($3::text[]))
    FOR NO KEY UPDATE SKIP LOCKED
  ))`;

const BEAT = `WITH released AS (${RELEASE_UNWANTED}) ${beatOf('$1')}`;

/** Keeps this engine's leases alive, and ends those of engines that have died. */
export class Leases {
  readonly owner = `${hostname()}-${process.pid}-${randomId()}`;
  readonly #database: PostgresDatabase;
  readonly #standby: Standby;
  /** The runs whose leases this engine has or is asking for. */
  readonly #wanted = new Set<string>();
  /** It starts at random, so that no two engines number a batch alike. */
  #batch = randomInt(2 ** 48 - 1) * 16;
  #timer: NodeJS.Timeout | undefined;
  #beating: Promise<void> | undefined;
  #ready = Promise.resolve();
  #sweptAt = Number.NEGATIVE_INFINITY;
  #hasAppeared = false;

  constructor(database: PostgresDatabase, role: string) {
    this.#database = database;
    this.#standby = new Standby(database, this.owner, role);
  }

  nextBatch(): number {
    return ++this.#batch;
  }

  isWanted(runId: string): boolean {
    return this.#wanted.has(runId);
  }

  /** To be awaited before the lease is asked for. */
  want(runId: string): Promise<void> {
    this.#wanted.add(runId);
    if (this.#timer) return this.#ready;
    this.#hasAppeared = true;
    this.#ready = this.#standby.heard();
    this.#timer = setInterval(() => {
      this.#beating ??= this.#beat().finally(() => {
        this.#beating = undefined;
      });
    }, BEAT_MS).unref();
    return this.#ready;
  }

  /** If the engine still has the lease, the next beat gives it up. */
  drop(runId: string): void {
    this.#wanted.delete(runId);
  }

  async reserve(runIds: readonly string[]): Promise<string[]> {
    const added = runIds.filter((runId) => !this.#wanted.has(runId));
    for (const runId of added) void this.want(runId);
    let reserved: string[] = [];
    try {
      const sql = 'SELECT store.reserve($1, $2, $3) AS id';
      const rows = await this.#database.query<{ id: string }>(sql, this.owner, this.nextBatch(), runIds);
      reserved = rows.map(({ id }) => id);
      return reserved;
    } finally {
      for (const runId of added) if (!reserved.includes(runId)) this.drop(runId);
    }
  }

  async sweep(): Promise<void> {
    if (performance.now() - this.#sweptAt < BEAT_MS) return;
    this.#sweptAt = performance.now();
    await this.#database.query(SWEEP, this.owner);
  }

  /** If the database cannot be reached, the leases end by silence. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all([this.#standby.close(), this.#beating]);
    if (!this.#hasAppeared) return;
    await this.#database.attempt('DELETE FROM store.owners WHERE name = $1', this.owner);
  }

  async #beat(): Promise<void> {
    const batch = this.#batch;
    const wanted = [...this.#wanted];
    // Appends and the worker report an outage.
    if (!(await this.#database.attempt(BEAT, this.owner, batch, wanted))) return;
    await this.#standby.heard();
    if (wanted.length + this.#wanted.size > 0 || batch !== this.#batch) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#standby.rest();
  }
}
