import { setImmediate, setTimeout } from 'node:timers/promises';
import type { PrunedRun } from '../../engine/api.js';
import type { Pruner, Removal } from '../../engine/store.js';
import {
  endingOf,
  HEAD_LENGTH,
  manifestsNamedIn,
  mayBeBefore,
  NAMES_MANIFEST,
  PRUNE_BATCH,
  positionAfter,
  prunedRunOf,
  type Tombstone,
} from '../pruning.js';
import type { Catalogue } from './catalogue.js';
import type { Database } from './database.js';
import { EVENTS_OF_RUN, EVENTS_PER_RUN } from './format.js';

/** Longer than a writer in another process sleeps between two tries for the lock. */
const PAUSE_MS = 5;
const SHRINK_TRIES = 20;

/** Moves runs from `runs` to `pruned`. Their requests keep their ids and order, and nothing else. */
export class SqlitePruner implements Pruner {
  readonly #database: Database;
  readonly #catalogue: Catalogue;
  readonly #now: () => number;
  readonly #onRemoved: () => void;

  constructor(database: Database, catalogue: Catalogue, now: () => number, onRemoved: () => void) {
    this.#database = database;
    this.#catalogue = catalogue;
    this.#now = now;
    this.#onRemoved = onRemoved;
  }

  async *candidates(before: number): AsyncGenerator<string[]> {
    const sql = `SELECT id, (SELECT substr(body, 1, ${HEAD_LENGTH}) FROM events WHERE ${EVENTS_OF_RUN}
                   ORDER BY key DESC LIMIT 1) AS head
                 FROM runs WHERE key BETWEEN ? AND ? AND status NOT IN ('running', 'paused') ORDER BY key`;
    for await (const [first, last] of this.#keyRanges()) {
      const rows = this.#database.all<{ id: string; head: string | null }>(sql, first, last);
      yield rows.filter(({ head }) => mayBeBefore(head, before)).map(({ id }) => id);
    }
  }

  async remove(removals: readonly Removal[]): Promise<number> {
    const database = this.#database;
    const count = database.transaction(() => {
      const removed = removals.filter((removal) => this.#removeOne(removal));
      // SQLite searches its list of free pages for each page that it gives back, so the list is kept short.
      database.all('PRAGMA store.incremental_vacuum');
      return removed.length;
    });
    this.#onRemoved();
    await setTimeout(PAUSE_MS);
    return count;
  }

  async reclaim(): Promise<void> {
    await this.#dropManifests();
    for (let tries = 0; tries < SHRINK_TRIES && !this.#database.shrink(); tries++) await setTimeout(PAUSE_MS);
  }

  async prunedAfter(position: number, limit: number): Promise<{ run: PrunedRun; position: number }[]> {
    const sql = 'SELECT id, ending, position FROM pruned WHERE position > ? ORDER BY position LIMIT ?';
    const rows = this.#database.all<Tombstone>(sql, position, limit);
    return rows.map((row) => ({ run: prunedRunOf(row), position: row.position }));
  }

  async lastPosition(): Promise<number> {
    return this.#database.number('SELECT max(position) FROM pruned');
  }

  #removeOne({ run, length, requestIds }: Removal): boolean {
    const database = this.#database;
    const row = this.#catalogue.find(run.id);
    if (row?.length !== length) return false;
    const position = positionAfter(database.number('SELECT max(position) FROM pruned'), this.#now());
    const bury = 'INSERT INTO pruned SELECT key, id, ?, ?, changed FROM runs WHERE key = ?';
    database.run(bury, endingOf(run), position, row.key);
    database.run('DELETE FROM runs WHERE key = ?', row.key);
    const first = row.key * EVENTS_PER_RUN;
    database.run('DELETE FROM events WHERE key > ? AND key < ?', first, first + EVENTS_PER_RUN);
    for (const id of requestIds) database.run("UPDATE requests SET names = '[]', excluded = '[]' WHERE id = ?", id);
    return true;
  }

  /** The logs are searched with no lock held. Only those that have changed meanwhile are searched again under it. */
  async #dropManifests(): Promise<void> {
    const database = this.#database;
    const schemaVersion = (): number => database.number('PRAGMA store.schema_version');
    const [schema, changed] = [schemaVersion(), database.number('SELECT max(changed) FROM runs')];
    const unnamed = new Set(database.all<{ digest: string }>('SELECT digest FROM manifests').map((row) => row.digest));
    const search = (runs: string, ...parameters: number[]): void => {
      const sql = `SELECT body FROM runs CROSS JOIN events ON ${EVENTS_OF_RUN} WHERE ${runs} AND instr(body, ?)`;
      for (const { body } of database.all<{ body: string }>(sql, ...parameters, NAMES_MANIFEST))
        for (const digest of manifestsNamedIn(body)) unnamed.delete(digest);
    };
    for await (const range of this.#keyRanges()) {
      search('runs.key BETWEEN ? AND ?', ...range);
      if (unnamed.size === 0) break;
    }
    if (unnamed.size === 0) return;
    database.transaction(() => {
      // A restore changes the version of the schema, and may have brought any run back.
      if (schemaVersion() !== schema) return;
      search('changed > ?', changed);
      for (const digest of unnamed) database.run('DELETE FROM manifests WHERE digest = ?', digest);
      database.all('PRAGMA store.incremental_vacuum');
    });
  }

  /** The first and last key of each batch of the runs that exist now. The event loop has a turn after each. */
  async *#keyRanges(): AsyncGenerator<[first: number, last: number]> {
    const end = this.#database.number('SELECT max(key) FROM runs');
    const sql = `SELECT max(key) FROM (SELECT key FROM runs WHERE key > ? ORDER BY key LIMIT ${PRUNE_BATCH})`;
    for (let after = 0; after < end; await setImmediate()) {
      const last = this.#database.number(sql, after) || end;
      yield [after + 1, last];
      after = last;
    }
  }
}
