// A pruned run keeps its row in `runs`, so the index that keeps ids apart also keeps its own taken, whatever a start
// that races the pruning can see. No append fits the length that the row then has.

import type { PrunedRun } from '../../engine/api.js';
import { prunedError } from '../../engine/log/reading.js';
import type { Pruner, Removal } from '../../engine/store.js';
import type { RemandError } from '../../errors.js';
import {
  endingOf,
  HEAD_LENGTH,
  mayBeBefore,
  NAMES_MANIFEST,
  PRUNE_BATCH,
  positionAfter,
  prunedRunOf,
  type Tombstone,
} from '../pruning.js';
import { compact, PRUNING_LOCK } from './compaction.js';
import type { PostgresDatabase, Queryable } from './database.js';
import { listChanges } from './listings/changes.js';
import { CLOCK } from './log/sql.js';

/** What the row of a pruned run says. */
export const PRUNED = { workflow: '', fingerprint: '', status: 'pruned', active: false, length: -1, indexed: true };

const CANDIDATES = `
  SELECT id, (SELECT left(body, ${HEAD_LENGTH}) FROM store.events WHERE run = key ORDER BY seq DESC LIMIT 1) AS head
  FROM store.runs WHERE key = ANY ($1) AND status NOT IN ('running', 'paused', 'pruned') ORDER BY key`;

/** A run that is being written to is passed over, so that no writer waits in a circle with this. */
const BURY = `
  UPDATE store.runs SET workflow = '', fingerprint = '', status = 'pruned', active = false, due = NULL, seq = ${PRUNED.length},
    owner = NULL, starter = '', ending = given.ending, position = $4 + given.place - 1
  FROM unnest($1::text[], $2::int[], $3::text[]) WITH ORDINALITY AS given (id, length, ending, place)
  WHERE key = ANY (ARRAY(SELECT key FROM store.runs WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED))
    AND runs.id = given.id AND seq = given.length
  RETURNING key`;

const LAST_POSITION = `SELECT coalesce(max(position), 0) AS last, ${CLOCK} AS now FROM store.runs`;

export class PostgresPruner implements Pruner {
  readonly #database: PostgresDatabase;

  constructor(database: PostgresDatabase) {
    this.#database = database;
  }

  async *candidates(before: number): AsyncGenerator<string[]> {
    for await (const keys of this.#keys()) {
      const rows = await this.#database.query<{ id: string; head: string | null }>(CANDIDATES, keys);
      yield rows.filter(({ head }) => mayBeBefore(head, before)).map(({ id }) => id);
    }
  }

  remove(removals: readonly Removal[]): Promise<number> {
    return this.#database.transaction(async (transaction) => {
      await transaction.query(PRUNING_LOCK);
      const [{ last, now } = { last: 0, now: 0 }] = await transaction.query<{ last: number; now: number }>(
        LAST_POSITION,
      );
      const buried = await transaction.query<{ key: number }>(
        BURY,
        removals.map(({ run }) => run.id),
        removals.map(({ length }) => length),
        removals.map(({ run }) => endingOf(run)),
        positionAfter(last, now),
      );
      const keys = buried.map(({ key }) => key);
      for (const table of ['events', 'changes'])
        await transaction.query(`DELETE FROM store.${table} WHERE run = ANY ($1)`, keys);
      return keys.length;
    });
  }

  async reclaim(): Promise<void> {
    await this.#dropManifests();
    await compact(this.#database);
  }

  async prunedAfter(position: number, limit: number): Promise<{ run: PrunedRun; position: number }[]> {
    const sql = 'SELECT id, ending, position FROM store.runs WHERE position > $1 ORDER BY position LIMIT $2';
    const rows = await this.#database.query<Tombstone>(sql, position, limit);
    return rows.map((row) => ({ run: prunedRunOf(row), position: row.position }));
  }

  async lastPosition(): Promise<number> {
    return (await this.#database.query<{ last: number }>(LAST_POSITION))[0]?.last ?? 0;
  }

  /** For a run whose length is that of `PRUNED`. */
  async errorFor(runId: string): Promise<RemandError> {
    const [row] = await this.#database.query<Tombstone>('SELECT ending FROM store.runs WHERE id = $1', runId);
    return prunedError(prunedRunOf({ id: runId, ending: row?.ending ?? '{}' }));
  }

  /**
   * The logs are searched with no lock held. An append locks the manifests that it names, and brings any that is missing,
   * so once they are locked here it is enough to search the logs that have changed meanwhile.
   */
  async #dropManifests(): Promise<void> {
    const database = this.#database;
    const { cursor } = await listChanges(database);
    const unnamed = new Set(
      (await database.query<{ digest: string }>('SELECT digest FROM store.manifests')).map(({ digest }) => digest),
    );
    for await (const keys of this.#keys()) {
      for (const digest of await namedBy(database, keys)) unnamed.delete(digest);
      if (unnamed.size === 0) return;
    }
    await database.transaction(async (transaction) => {
      const lock = 'SELECT digest FROM store.manifests WHERE digest = ANY ($1) FOR UPDATE SKIP LOCKED';
      const locked = await transaction.query<{ digest: string }>(lock, [...unnamed]);
      const changed = await transaction.query<{ run: number }>(
        'SELECT run FROM store.changes WHERE number IS NULL OR number > $1',
        cursor,
      );
      const named = await namedBy(
        transaction,
        changed.map(({ run }) => run),
      );
      const dropped = locked.map(({ digest }) => digest).filter((digest) => !named.includes(digest));
      await transaction.query('DELETE FROM store.manifests WHERE digest = ANY ($1)', dropped);
    });
  }

  /** Batches of the keys of the runs that exist now. */
  async *#keys(): AsyncGenerator<number[]> {
    const [newest] = await this.#database.query<{ key: number | null }>('SELECT max(key) AS key FROM store.runs');
    const sql = `SELECT key FROM store.runs WHERE status <> 'pruned' AND key > $1 AND key <= $2 ORDER BY key LIMIT ${PRUNE_BATCH}`;
    for (let after: number | undefined = 0; after !== undefined; ) {
      const keys: number[] = (await this.#database.query<{ key: number }>(sql, after, newest?.key ?? 0)).map(
        ({ key }) => key,
      );
      yield keys;
      after = keys[PRUNE_BATCH - 1];
    }
  }
}

async function namedBy(database: Queryable, runs: readonly number[]): Promise<string[]> {
  const sql = `SELECT DISTINCT found[1] AS digest FROM store.events, regexp_matches(body, $2 || '([^"]*)', 'g') AS found
               WHERE run = ANY ($1) AND strpos(body, $2) > 0`;
  return (await database.query<{ digest: string }>(sql, runs, NAMES_MANIFEST)).map(({ digest }) => digest);
}
