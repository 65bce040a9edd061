import type { RunIndex } from '../../engine/store.js';
import type { MeasuredRow } from './catalogue.js';
import type { Database } from './database.js';

/**
 * The queues of exclusive runs. A run's row names its queue until it is over. `queues` follows from those rows: it has
 * the first run of each, so that finding the runs whose turn has come looks at none that waits behind another.
 */
export class Queues {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Follows a write. */
  save(row: MeasuredRow, index: RunIndex): MeasuredRow {
    const queue = index.isOver ? null : (index.queue?.key ?? null);
    const queued = queue !== null && index.queue?.isWaiting ? 1 : 0;
    if (queue === row.queue && queued === row.queued) return row;
    this.#database.run('UPDATE runs SET queue = ?, queued = ? WHERE key = ?', queue, queued, row.key);
    this.chooseHead(queue ?? row.queue);
    return { ...row, queue, queued };
  }

  /** The id of the first run. */
  head(queue: string | null): string | undefined {
    const sql = 'SELECT id FROM queues CROSS JOIN runs ON runs.key = head WHERE queues.key = ?';
    return this.#database.get<{ id: string }>(sql, queue)?.id;
  }

  /** The run that has begun comes first, even where a restore has brought back an older one that waits. */
  chooseHead(queue: string | null): void {
    this.#database.run('DELETE FROM queues WHERE key = ?', queue);
    const sql = 'INSERT INTO queues SELECT queue, key, queued FROM runs WHERE queue = ? ORDER BY queued, key LIMIT 1';
    this.#database.run(sql, queue);
  }

  /** After rows of runs have been replaced. */
  chooseAllHeads(): void {
    const sql = 'SELECT key FROM queues UNION SELECT queue FROM runs WHERE queue IS NOT NULL';
    for (const { key } of this.#database.all<{ key: string }>(sql)) this.chooseHead(key);
  }
}
