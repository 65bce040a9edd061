import { setImmediate } from 'node:timers';
import type { RunEvent } from '../../../schemas/run/events.js';
import { readable } from '../../engine/log/reading.js';
import { messageOf, RemandError } from '../../errors.js';
import { apply, fold, type RunState } from '../../machine/index.js';
import { Catalogue, type RunRow } from './catalogue.js';
import type { Database } from './database.js';
import { Log } from './log.js';

/** A run as it stands in the database. */
export interface Loaded {
  readonly row: RunRow;
  readonly state: RunState;
}

interface Known extends Loaded {
  /** The version of the database at which it was current. */
  readonly version: number | undefined;
}

interface Write {
  /** Runs inside the transaction, and returns what to do once that is on disk. */
  readonly work: () => () => void;
  readonly fail: (error: unknown) => void;
}

/** States kept for runs that nobody here is driving, so that an answer and its resume do not each refold the log. */
const IDLE_STATES = 32;

/** Folds runs from their logs, and appends to them. Writes that are ready together share one commit. */
export class Store {
  readonly catalogue: Catalogue;
  readonly log: Log;
  readonly #database: Database;
  readonly #onStored: (runId: string, events: readonly RunEvent[]) => void;
  readonly #states = new Map<string, Known>();
  readonly #driven = new Set<string>();
  /** While a transaction is open, nobody else can write. */
  #lockedVersion: number | undefined;
  #queue: Write[] = [];
  #stored: [runId: string, events: readonly RunEvent[]][] = [];

  constructor(database: Database, onStored: (runId: string, events: readonly RunEvent[]) => void) {
    this.#database = database;
    this.#onStored = onStored;
    this.catalogue = new Catalogue(database);
    this.log = new Log(database);
  }

  /** Brings a run up to date with whatever other processes have written. If none has, that takes no query. */
  load(runId: string): Loaded {
    const version = this.#lockedVersion ?? this.#database.version();
    const known = this.#states.get(runId);
    if (known?.version === version) return known;
    const row = this.catalogue.get(runId);
    this.#states.delete(runId);
    const state = readable(runId, () => {
      const events = this.log.read(row.key, known?.state.seq ?? 0);
      if (known) for (const event of events) apply(known.state, event, this.log.plan);
      const current = known?.state ?? fold(events, this.log.plan);
      if (current.seq < row.seq) throw new Error(`event ${current.seq + 1} is missing`);
      return current;
    });
    this.#remember({ row, state, version });
    return { row, state };
  }

  /** Lets the machine advance a state. If that breaks an invariant, the run is set aside and the others go on. */
  advance<Result>({ row }: Loaded, decide: () => Result): Result {
    try {
      return decide();
    } catch (thrown) {
      this.#states.delete(row.id);
      throw new RemandError('run-damaged', `run ${row.id} cannot go on: ${messageOf(thrown)}`, {}, { cause: thrown });
    }
  }

  /** Keeps a run's state in memory while it is driven. */
  hold(runId: string, isHeld: boolean): void {
    if (isHeld) this.#driven.add(runId);
    else this.#driven.delete(runId);
  }

  #remember(known: Known): void {
    this.#states.set(known.row.id, known);
    for (const runId of this.#states.keys()) {
      if (this.#states.size <= this.#driven.size + IDLE_STATES) return;
      if (!this.#driven.has(runId)) this.#states.delete(runId);
    }
  }

  /** Within `write`: stores a new run. */
  insert(state: RunState, events: readonly RunEvent[]): void {
    this.log.keep(state.plan);
    this.append({ row: this.catalogue.insert(state), state }, events);
  }

  /** Within `write`: stores the events by which the machine has advanced a state, and who holds the lease now. */
  append({ row, state }: Loaded, events: readonly RunEvent[], owner: string | null = row.owner): void {
    if (events.some(({ type }) => type === 'run-migrated')) this.log.keep(state.plan);
    this.log.append(row.key, events);
    this.#remember({ row: this.catalogue.update(row, state, events, owner), state, version: this.#lockedVersion });
    if (events.length > 0) this.#stored.push([row.id, events]);
  }

  /**
   * Runs `work` inside a transaction, and `then` straight after its commit. If `work` throws a `RemandError` other
   * than a failure of the database, it must have written nothing.
   */
  write<Result>(work: () => Result, then: (result: Result) => void, fail: (error: unknown) => void): void {
    if (this.#queue.length === 0) setImmediate(() => this.flush());
    this.#queue.push({
      work: () => {
        const result = work();
        return () => then(result);
      },
      fail,
    });
  }

  commit<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => this.write(work, resolve, reject));
  }

  flush(): void {
    const writes = this.#queue;
    if (writes.length === 0) return;
    let followUps: (() => void)[] = [];
    try {
      this.#database.transaction(() => {
        this.#lockedVersion = this.#database.version();
        // A write may queue another, which then joins this commit.
        for (const write of writes) followUps.push(attempt(write));
      });
    } catch (thrown) {
      // The states have advanced by events that were not stored.
      this.#states.clear();
      this.#stored = [];
      followUps = writes.map((write) => () => write.fail(thrown));
    }
    const stored = this.#stored;
    this.#lockedVersion = undefined;
    this.#queue = [];
    this.#stored = [];
    for (const [runId, events] of stored) this.#onStored(runId, events);
    for (const followUp of followUps) followUp();
  }

  close(): void {
    this.flush();
    this.#database.close();
    this.#states.clear();
  }
}

function attempt({ work, fail }: Write): () => void {
  try {
    return work();
  } catch (thrown) {
    if (!(thrown instanceof RemandError) || thrown.code.startsWith('store-')) throw thrown;
    return () => fail(thrown);
  }
}
