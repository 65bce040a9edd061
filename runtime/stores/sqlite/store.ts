import { LIMITS } from '../../../schemas/values/limits.js';
import { randomId } from '../../engine/ids.js';
import { damagedError, prunedError } from '../../engine/log/reading.js';
import type {
  Dispatch,
  ListedRun,
  LogTail,
  Pruner,
  RequestAddress,
  RequestQuery,
  Store,
  StoreLimits,
  Taker,
  Write,
} from '../../engine/store.js';
import { RemandError } from '../../errors.js';
import { Dispatcher } from '../polling/dispatcher.js';
import { AWAITS_RESUME, TURN_MS } from '../polling/tables.js';
import { Watches } from '../polling/watches.js';
import { prunedRunOf } from '../pruning.js';
import { Catalogue, type MeasuredRow, type RunRow } from './catalogue.js';
import { listChanges } from './changes.js';
import type { Database } from './database.js';
import { dispatchSource } from './dispatch.js';
import { EVENTS_PER_RUN } from './format.js';
import { Log } from './log.js';
import type { Presence } from './presence.js';
import { SqlitePruner } from './pruner.js';
import { Queues } from './queues.js';
import { RequestCatalogue } from './requests.js';

interface Pending {
  readonly write: Write;
  readonly resolve: (isStored: boolean) => void;
  readonly reject: (error: unknown) => void;
}

interface PendingRead {
  readonly runId: string;
  readonly seq: number;
  readonly resolve: (tail: LogTail | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** How often a writer looks whether another has had its turn. */
const TURN_POLL_MS = 2;
const WATCH_MS = 50;
const MOST_ROWS_KEPT = 20_000;

/** Runs in one SQLite file. Appends that are ready together share one commit. */
export class SqliteStore implements Store {
  readonly limits: StoreLimits = { where: '', valueBytes: LIMITS.valueBytes, writeBytes: Infinity, logBytes: Infinity };
  readonly now: () => number;
  readonly pruner: Pruner;
  readonly #database: Database;
  readonly #presence: Presence;
  readonly #catalogue: Catalogue;
  readonly #requests: RequestCatalogue;
  readonly #queues: Queues;
  readonly #log: Log;
  readonly #watches: Watches;
  #pending: Pending[] = [];
  #reads: PendingRead[] = [];
  #firstSchema: number | undefined;
  /** What has been read or written since another connection last wrote, so that a step needs no query. */
  #known: { version: number; schema: number; rows: Map<string, MeasuredRow> } | undefined;

  constructor(database: Database, presence: Presence, now: () => number) {
    this.#database = database;
    this.#presence = presence;
    this.now = now;
    this.#catalogue = new Catalogue(database);
    this.#requests = new RequestCatalogue(database);
    this.#queues = new Queues(database);
    this.#log = new Log(database);
    this.pruner = new SqlitePruner(database, this.#catalogue, now, () => this.#known?.rows.clear());
    this.#watches = new Watches(WATCH_MS, () => {
      this.#synchronise();
      return this.#standingOf;
    });
  }

  newRequestId(): string {
    return randomId();
  }

  append(write: Write): Promise<boolean> {
    if (write.seq + write.events.length < EVENTS_PER_RUN)
      return new Promise((resolve, reject) => this.#enqueue({ write, resolve, reject }));
    return Promise.reject(new RemandError('run-damaged', `the log of run ${write.runId} is full`));
  }

  read(runId: string, seq: number): Promise<LogTail | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#reads.push({ runId, seq, resolve, reject }) === 1) process.nextTick(() => this.#readTogether());
    });
  }

  /** Checking and locking the file costs more than reading a short log, so the runs of a listing share that. */
  #readTogether(): void {
    const reads = this.#reads.splice(0);
    try {
      this.#database.snapshot(() => {
        this.#synchronise();
        for (const { runId, seq, resolve, reject } of reads) {
          try {
            resolve(this.#tailOf(runId, seq));
          } catch (thrown) {
            reject(thrown);
          }
        }
      });
    } catch (thrown) {
      for (const { reject } of reads) reject(thrown);
    }
  }

  #tailOf(runId: string, seq: number): LogTail | undefined {
    const row = this.#row(runId);
    this.#watches.saw(runId, this.#standingOf);
    const events = row && row.length > seq ? this.#log.read(row, seq) : [];
    const pruned = !row && this.#catalogue.findPruned(runId);
    if (pruned) throw prunedError(prunedRunOf(pruned));
    if (!row) return undefined;
    if (row.length < row.seq) throw damagedError(runId, `event ${row.length + 1} is missing`);
    const queueHead = row.queued ? this.#queues.head(row.queue) : undefined;
    return {
      identity: this.#identity(row),
      events,
      isLeased: this.#isLeased(row),
      isIndexed: row.indexed === 1,
      queueHead,
    };
  }

  async manifest(runId: string, digest: string): Promise<unknown> {
    return this.#log.manifest(runId, digest);
  }

  watch(runId: string, listener: () => void): () => void {
    return this.#watches.add(runId, listener);
  }

  async runs(query: Parameters<Store['runs']>[0]): Promise<ListedRun[]> {
    return this.#catalogue.list(query);
  }

  async requests(query: RequestQuery): Promise<RequestAddress[]> {
    return this.#requests.waiting(query);
  }

  async findRequests(prefix: string): Promise<RequestAddress[]> {
    return this.#requests.startingWith(prefix);
  }

  async due(): Promise<string[]> {
    return this.#catalogue.due(this.now()).map(({ id }) => id);
  }

  async changes(cursor?: string): Promise<{ runIds: string[]; cursor: string }> {
    this.#synchronise();
    return listChanges({ catalogue: this.#catalogue, log: this.#log }, cursor);
  }

  dispatch(worker: Taker): Dispatch {
    const isFree = (row: RunRow): boolean =>
      row.owner === this.#presence.name
        ? !this.#watches.has(row.id)
        : row.owner !== AWAITS_RESUME && !this.#isLeased(row);
    const stopWorking = this.#presence.work();
    const dispatcher = new Dispatcher(worker, dispatchSource(this.#catalogue, this.now, isFree));
    return { wake: () => dispatcher.wake(), stop: () => dispatcher.stop().finally(stopWorking) };
  }

  async close(): Promise<void> {
    this.#watches.clear();
    this.#database.close();
    await this.#presence.leave();
  }

  #enqueue(pending: Pending): void {
    if (this.#pending.push(pending) === 1) process.nextTick(() => this.#flush());
  }

  #flush(): void {
    const batch = this.#pending.splice(0);
    let results: (boolean | 'deferred')[];
    try {
      results = this.#database.transaction(() => {
        this.#synchronise();
        return batch.map(({ write }) => this.#apply(write));
      });
    } catch (thrown) {
      this.#known = undefined;
      for (const { reject } of batch) reject(thrown);
      return;
    }
    for (const [position, pending] of batch.entries()) {
      const { runId } = pending.write;
      const result = results[position] ?? false;
      if (result === true) this.#watches.saw(runId, this.#standingOf);
      if (result === 'deferred') setTimeout(() => this.#enqueue(pending), TURN_POLL_MS);
      else pending.resolve(result);
    }
  }

  #apply(write: Write): boolean | 'deferred' {
    const { runId, seq, identity, lease } = write;
    const { name } = this.#presence;
    const row = this.#row(runId);
    if (!row && this.#catalogue.findPruned(runId)) return false;
    // An engine that made a run has no identity for it, which is safe until the first restore.
    const isSameRun = !row || (seq > 0 && (identity ?? `${this.#firstSchema}.${row.key}`) === this.#identity(row));
    const turnLeft = row?.turn && row.turn !== name ? (row.turnEnds ?? 0) - this.now() : 0;
    // A turn that would last longer than any can was given before the clock was set back.
    const isOthersTurn = turnLeft > 0 && turnLeft <= TURN_MS;
    if ((row?.length ?? 0) !== seq || !isSameRun) {
      if (row && write.isStarved && !isOthersTurn)
        this.#keep(this.#catalogue.giveTurn(row, name, this.now() + TURN_MS));
      return false;
    }
    if (isOthersTurn) return 'deferred';
    if (lease === 'hold' && row?.owner !== name) {
      if (row && this.#isLeased(row)) return false;
      this.#presence.appear();
    }
    const owner = lease === 'hold' ? name : row?.owner === name ? null : (row?.owner ?? null);
    const saved = this.#keep(this.#queues.save(this.#catalogue.save(row, write, owner), write.index));
    for (const [digest, manifest] of write.manifests) this.#log.keep(digest, manifest);
    this.#log.append(saved.key, write.events);
    for (const request of write.requests) this.#requests.save(saved.key, request);
    return true;
  }

  #synchronise(): void {
    const version = this.#database.version();
    if (this.#known?.version === version && this.#known.rows.size < MOST_ROWS_KEPT) return;
    const schema = this.#database.get<{ schema_version: number }>('PRAGMA store.schema_version')?.schema_version ?? 0;
    if (schema !== this.#known?.schema) this.#database.refuseIfMoved();
    this.#known = { version, schema, rows: new Map() };
    this.#firstSchema ??= schema;
  }

  #row(runId: string): MeasuredRow | undefined {
    const row = this.#known?.rows.get(runId) ?? this.#catalogue.find(runId);
    return row && this.#keep(row);
  }

  #keep(row: MeasuredRow): MeasuredRow {
    this.#known?.rows.set(row.id, row);
    return row;
  }

  /** A restore changes the version of the schema. */
  #identity({ key }: MeasuredRow): string {
    return `${this.#known?.schema}.${key}`;
  }

  #isLeased({ owner }: Pick<RunRow, 'owner'>): boolean {
    return owner !== null && owner !== this.#presence.name && !this.#presence.isGone(owner);
  }

  /** Differs whenever a watcher of the run should look at it. */
  readonly #standingOf = (runId: string): string => {
    const row = this.#row(runId);
    return row ? `${this.#known?.schema} ${row.length} ${this.#isLeased(row)}` : '';
  };
}
