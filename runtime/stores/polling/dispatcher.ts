import type { Dispatch, Taker } from '../../engine/store.js';
import { Offers } from '../../engine/workers/offers.js';
import { RemandError } from '../../errors.js';

export interface Candidate {
  /** Grows with each new run. */
  readonly key: number;
  readonly id: string;
  readonly due: number | null;
  /** Differs once the run has changed. */
  readonly version: string | number;
}

type Rows = Candidate[] | Promise<Candidate[]>;

/** What a database tells a dispatcher. It may give more rows than the `limit`, and fewer only if there are no more. */
export interface Source {
  now(): number;
  /** The runs with a timer that is due by then, the earliest first. */
  due(by: number, limit: number): Rows;
  /** The runs of these versions that need a driver and have none, the oldest first. */
  free(fingerprints: readonly string[], limit: number): Rows;
  /** Where many workers look at once, this keeps them from all going for the same runs. */
  readonly reservations?: {
    /** Gives those of the runs that no other worker has got. */
    make(runIds: readonly string[]): Promise<string[]>;
    end(runId: string): void;
  };
}

const IDLE_MS = 200;
const AFTER_FAILURE_MS = 1000;
/** Timers that are fired together share a commit. */
const MOST_TICKS = 500;

/** Polls for timers that are due and runs that nobody drives, and hands them to a worker. */
export class Dispatcher implements Dispatch {
  readonly #worker: Taker;
  readonly #source: Source;
  readonly #driving: Offers;
  readonly #ticking = new Offers(() => this.wake());
  #timer: NodeJS.Timeout | undefined;
  #looking: Promise<void> | undefined;
  #isWoken = false;
  #isStopped = false;

  constructor(worker: Taker, source: Source) {
    this.#worker = worker;
    this.#source = source;
    this.#driving = new Offers((runId) => {
      source.reservations?.end(runId);
      this.wake();
    });
    this.wake();
  }

  wake(): void {
    this.#isWoken = true;
    this.#looking ??= this.#lookWhileWoken();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#looking;
    clearTimeout(this.#timer);
    await Promise.all([this.#driving.ended(), this.#ticking.ended()]);
  }

  async #lookWhileWoken(): Promise<void> {
    do {
      // Runs that end in one commit are followed by one look, not by one each.
      await new Promise(setImmediate);
      this.#isWoken = false;
      if (this.#isStopped) break;
      const rest = await this.#look();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.wake(), rest);
    } while (this.#isWoken);
    this.#looking = undefined;
  }

  /** Gives the time until it should look again. */
  async #look(): Promise<number> {
    try {
      const untilDue = await this.#fireTimers();
      await this.#handOutRuns();
      return untilDue;
    } catch (thrown) {
      if (!(thrown instanceof RemandError)) throw thrown;
      if (!this.#isStopped) this.#worker.failed(thrown);
      return AFTER_FAILURE_MS;
    }
  }

  async #fireTimers(): Promise<number> {
    const rows = await this.#source.due(this.#source.now() + IDLE_MS, this.#ticking.known + MOST_TICKS);
    const now = this.#source.now();
    for (const { id, due, version } of rows) {
      if ((due ?? now) > now) return (due ?? now) - now;
      if (this.#isStopped || this.#ticking.size >= MOST_TICKS) break;
      void this.#ticking.offer(id, version, () => this.#worker.tick(id));
    }
    return IDLE_MS;
  }

  /** The oldest first, whatever their workflow, so that a busy one cannot starve the others. */
  async #handOutRuns(): Promise<void> {
    const { reservations } = this.#source;
    const room = this.#worker.room();
    const fingerprints = this.#worker.versions().map(({ fingerprint }) => fingerprint);
    if (this.#isStopped || room === 0 || fingerprints.length === 0) return;
    const free = await this.#source.free(fingerprints, this.#driving.known + room);
    const wanted = free.filter(({ id, version }) => this.#driving.isNew(id, version)).slice(0, room);
    if (this.#isStopped || wanted.length === 0) return;
    const reserved = reservations && new Set(await reservations.make(wanted.map(({ id }) => id)));
    for (const { id, version } of wanted) {
      if (reserved?.has(id) ?? true) void this.#driving.offer(id, version, () => this.#worker.drive(id));
    }
    // Another worker was quicker, and there may be more behind those that it got.
    if (reserved && reserved.size < wanted.length && wanted.length === room) this.wake();
  }
}
