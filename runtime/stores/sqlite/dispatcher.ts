import type { Dispatch, Taker } from '../../engine/store.js';
import { RemandError } from '../../errors.js';
import type { Catalogue, RunRow } from './catalogue.js';

interface Source {
  readonly catalogue: Catalogue;
  readonly now: () => number;
  /** Nobody alive is driving it. */
  readonly isFree: (row: RunRow) => boolean;
}

const IDLE_MS = 200;
const AFTER_FAILURE_MS = 1000;
const PAGE = 100;
/** Timers that are fired together share a commit. */
const MOST_TICKS = 500;

/** Polls for timers that are due and runs that nobody drives, and hands them to a worker. */
export class Dispatcher implements Dispatch {
  readonly #worker: Taker;
  readonly #source: Source;
  readonly #driving = new Offers(() => this.wake());
  readonly #ticking = new Offers(() => this.wake());
  #timer: NodeJS.Timeout | undefined;
  #isWoken = false;
  #isStopped = false;

  constructor(worker: Taker, source: Source) {
    this.#worker = worker;
    this.#source = source;
    this.wake();
  }

  /** Runs that end in one commit are followed by one look, not by one each. */
  wake(): void {
    if (this.#isWoken) return;
    this.#isWoken = true;
    setImmediate(() => {
      this.#isWoken = false;
      this.#look();
    });
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    await Promise.all([...this.#driving.open.values(), ...this.#ticking.open.values()]);
  }

  #look(): void {
    if (this.#isStopped) return;
    let rest = AFTER_FAILURE_MS;
    try {
      const untilDue = this.#fireTimers();
      this.#handOutRuns();
      rest = untilDue;
    } catch (thrown) {
      if (!(thrown instanceof RemandError)) throw thrown;
      this.#worker.failed(thrown);
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#look(), rest);
  }

  /** Gives the time until it should look again. */
  #fireTimers(): number {
    const now = this.#source.now();
    for (const row of this.#source.catalogue.due(now + IDLE_MS)) {
      if ((row.due ?? now) > now) return (row.due ?? now) - now;
      if (this.#ticking.open.size >= MOST_TICKS) break;
      if (this.#ticking.isNew(row)) this.#ticking.add(row, this.#worker.tick(row.id));
    }
    return IDLE_MS;
  }

  #handOutRuns(): void {
    const { catalogue, isFree } = this.#source;
    const room = this.#worker.room();
    const candidates = this.#worker.versions().flatMap(({ fingerprint }) => {
      const found: RunRow[] = [];
      for (let after: number | undefined = 0; after !== undefined && found.length < room; ) {
        const rows = catalogue.active(fingerprint, after, PAGE);
        found.push(...rows.filter((row) => this.#driving.isNew(row) && isFree(row)));
        after = rows[PAGE - 1]?.key;
      }
      return found;
    });
    // The oldest first, whatever their workflow, so that a busy one cannot starve the others.
    for (const row of candidates.sort((left, right) => left.key - right.key).slice(0, room)) {
      this.#driving.add(row, this.#worker.drive(row.id));
    }
  }
}

/** The runs that the worker has been given for one purpose, and those that it could not move. */
class Offers {
  readonly open = new Map<string, Promise<void>>();
  readonly #stuck = new Map<string, RunRow>();
  readonly #onEnd: () => void;

  constructor(onEnd: () => void) {
    this.#onEnd = onEnd;
  }

  isNew({ id, changed, seq }: RunRow): boolean {
    const stuck = this.#stuck.get(id);
    return !this.open.has(id) && !(stuck?.changed === changed && stuck.seq === seq);
  }

  add(row: RunRow, taking: Promise<boolean>): void {
    const done = taking.then((hasMoved) => {
      this.open.delete(row.id);
      if (hasMoved) this.#stuck.delete(row.id);
      else this.#stuck.set(row.id, row);
      this.#onEnd();
    });
    this.open.set(row.id, done);
  }
}
