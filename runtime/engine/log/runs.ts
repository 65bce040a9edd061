import type { Command, Plan, RunState } from '../../machine/index.js';
import type { Store } from '../store.js';
import { Replica } from './replica.js';
import { type QueueDependencies, type Reader, RunQueue, type Writer } from './run-queue.js';

/** Takes what it needs from a stored state, at once: the state changes in place afterwards. */
export type View<Result> = (state: RunState, replica: Replica) => Result | Promise<Result>;

type OnStored = QueueDependencies['stored'];

/** Replicas kept for runs that are not in use, so that an answer and its resume do not each read the whole log. */
const IDLE_RUNS = 128;
/** Logs of this many events have as many places again, so that short ones, which are cheap to read, never push them out. */
const LONG_LOG = 250;

/** Reads and writes runs by their ids. */
export class Runs {
  readonly store: Store;
  readonly #onStored: OnStored;
  readonly #plans = new Map<string, Plan>();
  readonly #queues = new Map<string, RunQueue>();
  /** The one that was used longest ago comes first. */
  readonly #idle = { short: new Set<string>(), long: new Set<string>() };
  readonly #opened = new Map<string, string>();
  #turn: Promise<void> | undefined;

  constructor(store: Store, onStored: OnStored) {
    this.store = store;
    this.#onStored = onStored;
  }

  /** Shows a run with its due timers fired. Reading writes nothing unless one is due. */
  read<Result>(runId: string, view: View<Result>): Promise<Result> {
    return settle(view, (reader) => this.queue(runId).read(reader));
  }

  write<Result>(runId: string, writer: Omit<Writer, keyof Reader>, view: View<Result>): Promise<Result> {
    return settle(view, (reader) => this.queue(runId).write(Object.assign(reader, writer)));
  }

  /** Stores what one command does. */
  send<Result>(runId: string, command: Command, view: View<Result>): Promise<Result> {
    return this.write(runId, { starts: 'reading', decide: (transaction) => transaction.run(command) }, view);
  }

  /**
   * The run as this engine last knew it, which may be out of date. It saves a read for a caller that is about to
   * append, since the append fails if it is.
   */
  lastKnown(runId: string | undefined): RunState | undefined {
    return runId === undefined ? undefined : this.#queues.get(runId)?.lastKnown;
  }

  /** The run of a request that this engine opened a short while ago. */
  runOf(requestId: string): string | undefined {
    return this.#opened.get(requestId);
  }

  /** Use it at once: a queue that is idle may be dropped. */
  queue(runId: string): RunQueue {
    this.#idle.short.delete(runId);
    this.#idle.long.delete(runId);
    let queue = this.#queues.get(runId);
    if (!queue) {
      const replica = new Replica(runId, this.store, this.#plans);
      queue = new RunQueue(replica, this.store, {
        stored: this.#stored,
        idle: this.#retire,
        nextTurn: this.#nextTurn,
      });
      this.#queues.set(runId, queue);
    }
    return queue;
  }

  /** The appends of one turn reach the store together, so it can give them one commit. */
  readonly #nextTurn = (): Promise<void> => {
    this.#turn ??= new Promise((resolve) =>
      setImmediate(() => {
        this.#turn = undefined;
        resolve();
      }),
    );
    return this.#turn;
  };

  readonly #stored: OnStored = (runId, events, state, holdsLease) => {
    for (const event of events) if (event.type === 'request-opened') this.#opened.set(event.requestId, runId);
    for (const oldest of this.#opened.keys()) {
      if (this.#opened.size <= IDLE_RUNS) break;
      this.#opened.delete(oldest);
    }
    this.#onStored(runId, events, state, holdsLease);
  };

  readonly #retire = (runId: string): void => {
    const queue = this.#queues.get(runId);
    if (queue?.isInUse) return;
    const idle = (queue?.logLength ?? 0) < LONG_LOG ? this.#idle.short : this.#idle.long;
    idle.add(runId);
    for (const oldest of idle) {
      if (idle.size <= IDLE_RUNS) return;
      idle.delete(oldest);
      this.#queues.delete(oldest);
    }
  };
}

/** A promise of what a view gives, once the reader is shown the run. */
export function settle<Result>(view: View<Result>, enqueue: (reader: Reader) => void): Promise<Result> {
  return new Promise((resolve, reject) =>
    enqueue({ stored: (state, replica) => resolve((async () => view(state, replica))()), failed: reject }),
  );
}
