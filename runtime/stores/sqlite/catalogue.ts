import { keysOf, nameKey, type Person } from '../../../schemas/manifest/people.js';
import type { RunEvent } from '../../../schemas/run/events.js';
import type { RunStatus } from '../../../schemas/run/views.js';
import { oneRequest, SHORTEST_PREFIX, unknownRequest, unknownRun } from '../../engine/calls/lookup.js';
import {
  audienceOf,
  changesListings,
  findRequest,
  needsDriver,
  nextTimer,
  type RunState,
  statusOf,
} from '../../machine/index.js';
import type { Database } from './database.js';
import { ALL, ANYONE } from './format.js';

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
}

export interface ListedRow extends RunRow {
  /** Grows, across all runs, each time a status or a request changes. */
  readonly changed: number;
}

interface RequestRow {
  readonly key: number;
  readonly id: string;
  readonly runId: string;
}

const NEXT_CHANGE = '(SELECT coalesce(max(changed), 0) + 1 FROM runs)';
const REQUEST_ROWS =
  'SELECT requests.key, requests.id, runs.id AS runId FROM requests JOIN runs ON runs.key = requests.run';

/** Finds runs and requests without reading their logs. */
export class Catalogue {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  find(runId: string): RunRow | undefined {
    return this.#database.get('SELECT * FROM runs WHERE id = ?', runId);
  }

  get(runId: string): RunRow {
    const row = this.find(runId);
    if (!row) throw unknownRun(runId);
    return row;
  }

  insert({ started }: RunState): RunRow {
    const { runId, workflow, fingerprint } = started;
    const sql = `INSERT INTO runs (id, workflow, fingerprint, status, active, seq, changed)
                 VALUES (?, ?, ?, 'running', 1, 1, ${NEXT_CHANGE})`;
    this.#database.run(sql, runId, workflow, fingerprint);
    return this.get(runId);
  }

  /** Follows new events. While a run only goes from step to step, there is nothing to write. */
  update(row: RunRow, state: RunState, events: readonly RunEvent[], owner: string | null): RunRow {
    for (const event of events) {
      if (event.type === 'request-opened') {
        const key = this.#database.run('INSERT INTO requests (id, run) VALUES (?, ?)', event.requestId, row.key);
        for (const name of audience(state, event.requestId))
          this.#database.run('INSERT INTO waiting VALUES (?, ?)', name, key);
      } else if (event.type === 'request-closed') {
        const sql = 'DELETE FROM waiting WHERE name = ? AND request = (SELECT key FROM requests WHERE id = ?)';
        for (const name of audience(state, event.requestId)) this.#database.run(sql, name, event.requestId);
      }
    }
    const status = statusOf(state);
    const active = needsDriver(state) ? 1 : 0;
    const hasNews = events.some(changesListings);
    if (hasNews || status !== row.status || active !== row.active) {
      const sql = `UPDATE runs SET fingerprint = ?, status = ?, active = ?, owner = ?, due = ?, seq = ?,
                   changed = ${NEXT_CHANGE} WHERE key = ?`;
      const { fingerprint } = state.plan.manifest;
      const due = nextTimer(state) ?? null;
      this.#database.run(sql, fingerprint, status, active, owner, due, state.seq, row.key);
      return { ...row, fingerprint, status, active, owner, due, seq: state.seq };
    }
    if (owner === row.owner) return row;
    this.#database.run('UPDATE runs SET owner = ? WHERE key = ?', owner, row.key);
    return { ...row, owner };
  }

  list(filter: { workflow?: string; status?: string; after?: string; limit: number }): RunRow[] {
    const { workflow = null, status = null, after, limit } = filter;
    const before = after === undefined ? Number.MAX_SAFE_INTEGER : this.get(after).key;
    const sql = `SELECT * FROM runs WHERE key < ? AND workflow = coalesce(?, workflow) AND status = coalesce(?, status)
                 ORDER BY key DESC LIMIT ?`;
    return this.#database.all(sql, before, workflow, status, limit);
  }

  active(fingerprint: string, afterKey: number, limit: number): ListedRow[] {
    const sql = 'SELECT * FROM runs WHERE active AND fingerprint = ? AND key > ? ORDER BY key LIMIT ?';
    return this.#database.all(sql, fingerprint, afterKey, limit);
  }

  due(now: number): ListedRow[] {
    return this.#database.all('SELECT * FROM runs WHERE due <= ? ORDER BY due', now);
  }

  changedAfter(changed: number, limit: number): ListedRow[] {
    return this.#database.all('SELECT * FROM runs WHERE changed > ? ORDER BY changed LIMIT ?', changed, limit);
  }

  lastChanged(): ListedRow | undefined {
    return this.#database.get('SELECT * FROM runs ORDER BY changed DESC LIMIT 1');
  }

  request(requestId: string): RequestRow {
    const row = this.#database.get<RequestRow>(`${REQUEST_ROWS} WHERE requests.id = ?`, requestId);
    if (!row) throw unknownRequest(requestId);
    return row;
  }

  requestStartingWith(given: string): RequestRow {
    const prefix = given.toLowerCase();
    const sql = `${REQUEST_ROWS} WHERE requests.id >= ? AND requests.id < ? LIMIT 5`;
    const rows = prefix.length < SHORTEST_PREFIX ? [] : this.#database.all<RequestRow>(sql, prefix, `${prefix}~`);
    return oneRequest(given, rows) ?? this.request(given);
  }

  /** Open requests in the order in which they opened. For a person, those that may be theirs. */
  waiting(filter: { person?: Person; workflow?: string }, afterKey: number, limit: number): RequestRow[] {
    const { person, workflow = null } = filter;
    const sql = `${REQUEST_ROWS} JOIN waiting ON waiting.request = requests.key
                 WHERE waiting.name = ? AND waiting.request > ? AND runs.workflow = coalesce(?, runs.workflow)
                 ORDER BY waiting.request LIMIT ?`;
    const names = person ? [ANYONE, ...keysOf(person)] : [ALL];
    const rows = names.flatMap((name) => this.#database.all<RequestRow>(sql, name, afterKey, workflow, limit));
    return [...new Map(rows.map((row) => [row.key, row])).values()]
      .sort((left, right) => left.key - right.key)
      .slice(0, limit);
  }
}

function audience(state: RunState, requestId: string): Set<string> {
  return new Set([ALL, ...(audienceOf(findRequest(state, requestId))?.map(nameKey) ?? [ANYONE])]);
}
