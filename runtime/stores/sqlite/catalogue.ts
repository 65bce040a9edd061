import type { RunStatus } from '../../../schemas/run/views.js';
import type { RunQuery, Write } from '../../engine/store.js';
import type { Tombstone } from '../pruning.js';
import type { Database } from './database.js';
import { EVENTS_OF_RUN, EVENTS_PER_RUN } from './format.js';

export interface RunRow {
  readonly key: number;
  readonly id: string;
  readonly workflow: string;
  readonly fingerprint: string;
  readonly status: RunStatus;
  /** 1 while there is work for a driver. */
  readonly active: number;
  /** Who holds the lease. */
  readonly owner: string | null;
  /** When its next timer is due. */
  readonly due: number | null;
  /** The log is at least this long. */
  readonly seq: number;
  /** Grows, across all runs, each time a status or a request changes. */
  readonly changed: number;
  /** 0 until a run of format 1 is next written to. */
  readonly indexed: number;
  /** A writer that kept losing, and until when the others wait for it. */
  readonly turn: string | null;
  readonly turnEnds: number | null;
  /** The queue of an exclusive run that is not over, and 1 while it waits there. */
  readonly queue: string | null;
  readonly queued: number;
  /** Empty if nobody was named, and null if that is not known. */
  readonly starter: string | null;
}

/** What a write is checked against, with the length of the log. */
export interface MeasuredRow extends Omit<RunRow, 'workflow' | 'fingerprint' | 'status' | 'changed' | 'starter'> {
  readonly length: number;
}

export interface PrunedRow extends Tombstone, Pick<RunRow, 'key' | 'changed'> {}

/** In SQL: the highest value that any run has had, also one that was pruned. */
export function highest(column: 'key' | 'changed'): string {
  return `max(${['runs', 'pruned'].map((table) => `(SELECT coalesce(max(${column}), 0) FROM ${table})`).join()})`;
}

const NEXT_CHANGE = `${highest('changed')} + 1`;
const INSERT = `INSERT INTO runs (key, id, workflow, fingerprint, status, active, owner, due, seq, starter, indexed, changed)
                VALUES (${highest('key')} + 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, ${NEXT_CHANGE})`;
const SET =
  'fingerprint = ?, status = ?, active = ?, owner = ?, due = ?, seq = ?, starter = ?, indexed = 1, turn = NULL, turnEnds = NULL';
const UPDATE = `UPDATE runs SET ${SET} WHERE key = ?`;
const UPDATE_LISTED = `UPDATE runs SET ${SET}, changed = ${NEXT_CHANGE} WHERE key = ?`;
/** In SQL: the length of the run's log. */
export const LENGTH = `coalesce((SELECT max(key) FROM events WHERE ${EVENTS_OF_RUN}) % ${EVENTS_PER_RUN}, 0)`;

/** The table of runs, which finds them without reading their logs. */
export class Catalogue {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  find(runId: string): MeasuredRow | undefined {
    return this.#database.get(`SELECT *, ${LENGTH} AS length FROM runs WHERE id = ?`, runId);
  }

  findPruned(runId: string): PrunedRow | undefined {
    return this.#database.get('SELECT * FROM pruned WHERE id = ?', runId);
  }

  /** Whether the run with this key came as far as this change, and was then pruned. */
  wasPruned(key: number, changed: number): boolean {
    return this.#database.get('SELECT 1 FROM pruned WHERE key = ? AND changed >= ?', key, changed) !== undefined;
  }

  /** Follows a write. While a run only goes from step to step, there is nothing to store. */
  save(row: MeasuredRow | undefined, write: Write, owner: string | null): MeasuredRow {
    const { runId: id, index, isListedChange } = write;
    const { workflow, fingerprint, status, due = null, starter = '' } = index;
    const active = index.needsDriver ? 1 : 0;
    const length = write.seq + write.events.length;
    if (!row) {
      const key = this.#database.run(INSERT, id, workflow, fingerprint, status, active, owner, due, length, starter);
      const blank = { turn: null, turnEnds: null, queue: null, queued: 0 };
      return { key, id, active, owner, due, seq: length, length, indexed: 1, ...blank };
    }
    const isIndexAsStored = !isListedChange && row.active === active && row.due === due && row.indexed && !row.turn;
    const seq = isIndexAsStored ? row.seq : length;
    if (!isIndexAsStored) {
      this.#database.run(
        isListedChange ? UPDATE_LISTED : UPDATE,
        fingerprint,
        status,
        active,
        owner,
        due,
        seq,
        starter,
        row.key,
      );
    } else if (row.owner !== owner) this.#database.run('UPDATE runs SET owner = ? WHERE key = ?', owner, row.key);
    const { key, queue, queued } = row;
    return { key, id, active, owner, due, seq, length, indexed: 1, turn: null, turnEnds: null, queue, queued };
  }

  giveTurn(row: MeasuredRow, turn: string, turnEnds: number): MeasuredRow {
    this.#database.run('UPDATE runs SET turn = ?, turnEnds = ? WHERE key = ?', turn, turnEnds, row.key);
    return { ...row, turn, turnEnds };
  }

  list({ workflow, status, starter, after, limit }: RunQuery): RunRow[] {
    const before =
      after === undefined ? Number.MAX_SAFE_INTEGER : ((this.find(after) ?? this.findPruned(after))?.key ?? 0);
    const sql = `SELECT * FROM runs WHERE key < ? AND workflow = coalesce(?, workflow) AND status = coalesce(?, status)
                 AND coalesce(starter = ?, true) ORDER BY key DESC LIMIT ?`;
    return this.#database.all(sql, before, workflow ?? null, status ?? null, starter ?? null, limit);
  }

  active(fingerprint: string, afterKey: number, limit: number): RunRow[] {
    const sql = 'SELECT * FROM runs WHERE active AND fingerprint = ? AND key > ? ORDER BY key LIMIT ?';
    return this.#database.all(sql, fingerprint, afterKey, limit);
  }

  /** A run that is first in its queue and has not begun is due before all others. */
  due(by: number): RunRow[] {
    const next = this.#database.all<RunRow>(
      'SELECT runs.* FROM queues CROSS JOIN runs ON runs.key = head WHERE waiting',
    );
    const timed = this.#database.all<RunRow>('SELECT * FROM runs WHERE due <= ? ORDER BY due', by);
    return [...next.map((row) => ({ ...row, due: 0 })), ...timed];
  }

  changedAfter(changed: number, limit: number): RunRow[] {
    return this.#database.all('SELECT * FROM runs WHERE changed > ? ORDER BY changed LIMIT ?', changed, limit);
  }

  lastChanged(): RunRow | undefined {
    return this.#database.get('SELECT * FROM runs ORDER BY changed DESC LIMIT 1');
  }
}
