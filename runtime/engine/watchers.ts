import { klona } from 'klona/json';
import { endsForGood, type RunEvent } from '../../schemas/run/events.js';
import { RemandError } from '../errors.js';
import type { Chunk, LoggedEvent, WatchOptions } from './api.js';

// Follows runs for `engine.watch`. What this engine stores is passed on at once. What others store, and whatever a slow
// reader has fallen behind on, is read from the log. Chunks are in no log, so a reader far behind loses the oldest.

/** Reads up to `limit` events after a seq, and says how long the log is and whether the run has ended for good. */
export type ReadLog = (
  after: number,
  limit: number,
) => Promise<{ events: RunEvent[]; length: number; isOver: boolean }>;

const POLL_MS = 500;
const MOST_EVENTS = 1000;
const MOST_CHUNKS = 10_000;

export class Watchers {
  readonly #byRun = new Map<string, Set<Watch>>();

  /** It listens from this call, not from its first read, so that a watch made before `start` misses no chunk. */
  watch(runId: string, read: ReadLog, options: WatchOptions): AsyncIterable<LoggedEvent | Chunk> {
    const watches = this.#byRun.get(runId) ?? new Set();
    const watch = new Watch(runId, read, options, () => {
      if (watches.delete(watch) && watches.size === 0) this.#byRun.delete(runId);
    });
    if (!options.signal?.aborted) this.#byRun.set(runId, watches.add(watch));
    return watch.follow();
  }

  stored(runId: string, events: readonly RunEvent[]): void {
    for (const watch of this.#byRun.get(runId) ?? []) watch.stored(events);
  }

  readonly emit = (chunk: Chunk, execution: number): void => {
    for (const watch of this.#byRun.get(chunk.runId) ?? []) watch.emitted(chunk, execution);
  };

  close(): void {
    for (const watches of this.#byRun.values()) for (const watch of watches) watch.stop();
  }
}

class Watch {
  readonly #runId: string;
  readonly #read: ReadLog;
  readonly #signal: AbortSignal | undefined;
  readonly #unlist: () => void;
  readonly #events: RunEvent[] = [];
  /** Each follows the event with this seq. */
  readonly #chunks: { readonly chunk: Chunk; readonly after: number }[] = [];
  /** The seqs of the last event given out, of the last in hand, and of the last that is known to be stored. */
  #given: number;
  #held: number;
  #latest = 0;
  #isOver = false;
  #isStopped: boolean;
  #wake: (() => void) | undefined;

  constructor(runId: string, read: ReadLog, { after = 0, signal }: WatchOptions, unlist: () => void) {
    this.#runId = runId;
    this.#read = read;
    this.#signal = signal;
    this.#unlist = unlist;
    this.#given = this.#held = after;
    this.#isStopped = signal?.aborted ?? false;
    signal?.addEventListener('abort', this.stop);
  }

  stored(events: readonly RunEvent[]): void {
    this.#latest = Math.max(this.#latest, events.at(-1)?.seq ?? 0);
    if (this.#events.length < MOST_EVENTS) this.#hold(events);
    if (events.some(endsForGood)) this.#unlist();
    this.#wake?.();
  }

  emitted(chunk: Chunk, execution: number): void {
    this.#latest = Math.max(this.#latest, execution);
    if (this.#chunks.push({ chunk, after: this.#latest }) > MOST_CHUNKS) this.#chunks.shift();
    this.#wake?.();
  }

  /** What is in hand is still given out. */
  readonly stop = (): void => {
    this.#isStopped = true;
    this.#signal?.removeEventListener('abort', this.stop);
    this.#unlist();
    this.#wake?.();
  };

  async *follow(): AsyncGenerator<LoggedEvent | Chunk> {
    try {
      // The run may be one that the caller is about to start.
      if (!(await this.#catchUp().then(() => true, unlessUnknown))) await this.#sleep().then(() => this.#catchUp());
      for (;;) {
        const next = this.#next();
        if (next) yield next;
        else if (this.#isStopped || (this.#isOver && this.#held >= this.#latest)) return;
        else if (this.#held < this.#latest || !(await this.#sleep())) await this.#catchUp();
      }
    } finally {
      this.stop();
    }
  }

  #next(): LoggedEvent | Chunk | undefined {
    const [first] = this.#chunks;
    if (first && first.after <= this.#given) return klona(this.#chunks.shift()?.chunk);
    const event = this.#events.shift();
    if (!event) return undefined;
    this.#given = event.seq;
    return { ...klona(event), runId: this.#runId };
  }

  #hold(events: readonly RunEvent[]): void {
    for (const event of events) {
      if (event.seq !== this.#held + 1) continue;
      this.#events.push(event);
      this.#held++;
      this.#isOver ||= endsForGood(event);
    }
  }

  async #catchUp(): Promise<void> {
    if (this.#isStopped) return;
    const known = this.#latest;
    const { events, length, isOver } = await this.#read(this.#held, MOST_EVENTS);
    this.#hold(events);
    // A restore may have made the log shorter than it was known to be.
    this.#latest = this.#latest === known ? length : Math.max(this.#latest, length);
    this.#isOver ||= isOver;
  }

  /** Says whether it was woken by news, and not by the time to look again. */
  #sleep(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, POLL_MS, false);
      this.#wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }
}

function unlessUnknown(thrown: unknown): false {
  if (thrown instanceof RemandError && thrown.code === 'run-unknown') return false;
  throw thrown;
}
