import { randomInt } from 'node:crypto';
import type { RunEvent } from '../../../schemas/run/events.js';
import { messageOf, RemandError } from '../../errors.js';
import { nextTimer, type RunState } from '../../machine/index.js';
import { unknownRun } from '../calls/ids.js';
import type { Store } from '../store.js';
import type { Replica } from './replica.js';
import type { Transaction } from './transaction.js';

// All that an engine does with one run passes through that run's queue, one batch at a time:
//
//   1. The replica is brought up to date, if anyone is reading or it may be stale.
//   2. Readers see the state. If a timer is due they wait for step 5 instead.
//   3. Writers decide, synchronously, in one transaction. The session goes last, so it acts on all the others.
//   4. The transaction is appended. If another engine wrote first, it is undone and the batch starts again.
//   5. Each writer sees the state, which is now stored.
//
// The state is ahead of the store only during step 4, when nobody is given it.

export interface Writer {
  /** May be called again after `undo`. It throws `RemandError` to be refused. */
  decide(transaction: Transaction, replica: Replica): void;
  /** What it decided was not stored, or is not known to be. */
  undo?(): void;
  stored(state: RunState, replica: Replica): void;
  failed(error: unknown, replica: Replica): void;
  /** It has not just read the run, so the store is read for it. If it makes the run, that is tried first. */
  readonly starts?: 'reading' | 'creating';
}

export interface Reader extends Pick<Writer, 'stored'> {
  failed(error: unknown): void;
}

export interface QueueDependencies {
  stored(runId: string, events: readonly RunEvent[], state: RunState, holdsLease: boolean): void;
  idle(runId: string): void;
  /** Resolves in the next turn of the event loop, for all the queues of an engine together. */
  nextTurn(): Promise<void>;
}

const LOSSES_WITHOUT_WAITING = 2;
const LONGEST_WAIT_MS = 200;

export class RunQueue {
  readonly #replica: Replica;
  readonly #store: Store;
  readonly #dependencies: QueueDependencies;
  #readers: Reader[] = [];
  #writers: Writer[] = [];
  #inspections: (() => Promise<void>)[] = [];
  #session: Writer | undefined;
  #isSessionDue = false;
  #hasChanged = false;
  #isBusy = false;
  #isWriting = false;
  #losses = 0;

  constructor(replica: Replica, store: Store, dependencies: QueueDependencies) {
    this.#replica = replica;
    this.#store = store;
    this.#dependencies = dependencies;
  }

  get isInUse(): boolean {
    return this.#isBusy || this.#session !== undefined;
  }

  /** The run as it was last stored or read here, unless it is in use or known to have changed. */
  get lastKnown(): RunState | undefined {
    const { isStale, isLeased } = this.#replica;
    return this.#session || this.#isWriting || isStale || isLeased ? undefined : this.#replica.state;
  }

  get logLength(): number {
    return this.#replica.events.length;
  }

  read(reader: Reader): void {
    this.#readers.push(reader);
    void this.#drain();
  }

  write(writer: Writer): void {
    this.#writers.push(writer);
    void this.#drain();
  }

  /** Lets a caller read the store itself, between two batches. It fires no timer, and leaves the replica alone. */
  inspect<Result>(read: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#inspections.push(() => read().then(resolve, reject));
      void this.#drain();
    });
  }

  /** A session is the last writer of every batch, until it is taken away. */
  setSession(session: Writer | undefined): void {
    this.#session = session;
    this.#isSessionDue &&= session !== undefined;
  }

  /** Gives the session a turn. With `hasChanged`, the store is read first. */
  wake(hasChanged = false): void {
    this.#isSessionDue = this.#session !== undefined;
    this.#hasChanged ||= hasChanged;
    void this.#drain();
  }

  async #drain(): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#hasBatch() || this.#inspections.length > 0) {
      for (const inspection of this.#inspections.splice(0)) {
        await inspection();
        // A store tells its watchers only of what came after its last read.
        if (this.#session) this.wake(true);
      }
      if (!this.#hasBatch()) continue;
      // Outcomes that arrive together are all heard before anything starts on the strength of one of them.
      if (this.#readers.length === 0) await this.#dependencies.nextTurn();
      if (this.#mustRead() && !(await this.#read())) continue;
      if (this.#writers.length > 0 || this.#isSessionDue) await this.#write();
    }
    this.#isBusy = false;
    this.#dependencies.idle(this.#replica.runId);
  }

  #hasBatch(): boolean {
    return this.#readers.length > 0 || this.#writers.length > 0 || this.#isSessionDue;
  }

  #mustRead(): boolean {
    const { isStale, events } = this.#replica;
    if (isStale || this.#hasChanged || this.#readers.length > 0) return true;
    return events.length === 0 ? this.#writers[0]?.starts !== 'creating' : this.#writers.some(({ starts }) => starts);
  }

  async #read(): Promise<boolean> {
    const replica = this.#replica;
    const { revision } = replica;
    const readers = this.#readers.splice(0);
    this.#hasChanged = false;
    try {
      await replica.refresh();
    } catch (error) {
      for (const reader of readers) reader.failed(error);
      for (const writer of this.#takeWriters()) writer.failed(error, replica);
      return false;
    }
    const { state } = replica;
    if (replica.revision !== revision) this.#isSessionDue = this.#session !== undefined;
    for (const reader of readers) {
      if (!state) reader.failed(unknownRun(replica.runId));
      else if (this.#isDue(state) || replica.storeCommand) this.#writers.push({ ...reader, decide: () => {} });
      else reader.stored(state, replica);
    }
    return true;
  }

  #takeWriters(): Writer[] {
    this.#isSessionDue = false;
    return [...this.#writers.splice(0), ...(this.#session ? [this.#session] : [])];
  }

  #isDue(state: RunState): boolean {
    return (nextTimer(state) ?? Number.POSITIVE_INFINITY) <= this.#store.now();
  }

  async #write(): Promise<void> {
    const replica = this.#replica;
    const batch: Writer[] = [];
    const refusals = new Map<Writer, RemandError>();
    const decide = (writer: Writer, transaction: Transaction): void => {
      batch.push(writer);
      try {
        writer.decide(transaction, replica);
      } catch (thrown) {
        if (!(thrown instanceof RemandError)) throw thrown;
        refusals.set(writer, thrown);
      }
    };
    const transaction = replica.begin();
    this.#isWriting = true;
    let isStored: boolean;
    try {
      try {
        const { storeCommand } = replica;
        if (storeCommand) transaction.run(storeCommand);
        if (transaction.runExists && this.#isDue(transaction.state)) transaction.run({ type: 'tick' });
        for (let next = this.#writers.shift(); next; next = transaction.isFull ? undefined : this.#writers.shift()) {
          decide(next, transaction);
        }
        this.#isSessionDue = false;
        if (this.#session) decide(this.#session, transaction);
      } catch (cause) {
        // The machine has found one of its invariants broken. The run is set aside, and the others go on.
        replica.rollBack(true);
        if (batch.length === 0) batch.push(...this.#takeWriters());
        throw new RemandError('run-damaged', `run ${replica.runId} cannot go on: ${messageOf(cause)}`, {}, { cause });
      }
      isStored = await replica.commit(transaction, this.#losses > 0);
    } catch (error) {
      for (const writer of batch) writer.undo?.();
      for (const writer of batch) writer.failed(error, replica);
      return;
    } finally {
      this.#isWriting = false;
    }
    if (!isStored) return this.#tryAgain(batch);

    this.#losses = 0;
    const { state } = replica;
    if (state) this.#dependencies.stored(replica.runId, transaction.events, state, replica.holdsLease);
    for (const writer of batch) {
      const refusal = refusals.get(writer);
      if (refusal || !state) writer.failed(refusal ?? unknownRun(replica.runId), replica);
      else writer.stored(state, replica);
    }
  }

  async #tryAgain(batch: readonly Writer[]): Promise<void> {
    for (const writer of batch) writer.undo?.();
    this.#writers.unshift(...batch.filter((writer) => writer !== this.#session));
    this.#isSessionDue = this.#session !== undefined;
    if (++this.#losses <= LOSSES_WITHOUT_WAITING) return;
    await new Promise((resolve) => setTimeout(resolve, randomInt(Math.min(2 ** this.#losses, LONGEST_WAIT_MS))));
  }
}
