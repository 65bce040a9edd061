import { setMaxListeners } from 'node:events';
import type { WorkOptions } from '../../engine/api.js';
import { warn } from '../../engine/listener.js';
import { RemandError } from '../../errors.js';
import type { ListedRow } from './catalogue.js';
import type { Driver } from './driver.js';

const IDLE_MS = 200;
const AFTER_FAILURE_MS = 1000;
const MOST_RUNS = 100;

/** Finds runs that nobody drives, and timers that are due. */
export class Worker {
  readonly #driver: Driver;
  readonly #onError: (error: RemandError) => void;
  readonly #stop = new AbortController();
  readonly #driving = new Map<string, Promise<void>>();
  /** Runs that cannot move until something about them changes, with how they stood. */
  readonly #stuck = new Map<string, number>();
  #lastFailure: { message: string; at: number } | undefined;
  #wake = (): void => {};

  constructor(driver: Driver, { onError = ({ message }) => warn(message) }: WorkOptions) {
    this.#driver = driver;
    this.#onError = onError;
    setMaxListeners(MOST_RUNS + 1, this.#stop.signal);
  }

  wake(): void {
    this.#wake();
  }

  readonly stop = (): void => {
    this.#stop.abort();
    this.wake();
  };

  async run(): Promise<void> {
    const { store, now } = this.#driver.around;
    while (!this.#stop.signal.aborted) {
      const rest = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      try {
        if (performance.now() >= (this.#lastFailure?.at ?? -Infinity) + AFTER_FAILURE_MS) {
          const due = store.catalogue.due(now()).filter((row) => !this.#isStuck(row));
          await this.#driver.fireTimers(due, (row, error) => this.#report(error, row));
          if (!this.#stop.signal.aborted) this.#takeRuns();
        }
      } catch (error) {
        this.#report(error);
      }
      const timer = setTimeout(this.#wake, IDLE_MS);
      await rest;
      clearTimeout(timer);
      // Runs that end in one commit are followed by one look, not by one each.
      await new Promise(setImmediate);
    }
    await Promise.all(this.#driving.values());
  }

  #takeRuns(): void {
    const { around, registry } = this.#driver;
    const { store, presence, slots } = around;
    const room = Math.min(slots.free, MOST_RUNS - this.#driving.size);
    const isFree = (row: ListedRow): boolean =>
      !this.#driving.has(row.id) &&
      !this.#driver.isDriving(row.id) &&
      !this.#isStuck(row) &&
      (row.owner === null || row.owner === presence.name || presence.isGone(row.owner));
    const oldest = registry.drivers().flatMap(({ plan }) => {
      const found: ListedRow[] = [];
      for (let after: number | undefined = 0; after !== undefined && found.length < room; ) {
        const rows = store.catalogue.active(plan.manifest.fingerprint, after, MOST_RUNS);
        found.push(...rows.filter(isFree));
        after = rows[MOST_RUNS - 1]?.key;
      }
      return found;
    });
    // The oldest first, whatever their workflow, so that a busy one cannot starve the others.
    for (const row of oldest.sort((left, right) => left.key - right.key).slice(0, room)) {
      this.#driving.set(row.id, this.#drive(row));
    }
  }

  async #drive(row: ListedRow): Promise<void> {
    try {
      await this.#driver.resume(row.id, this.#stop.signal);
      this.#lastFailure = undefined;
    } catch (error) {
      this.#report(error, row);
    }
    this.#driving.delete(row.id);
    this.wake();
  }

  #isStuck({ id, changed }: ListedRow): boolean {
    return this.#stuck.get(id) === changed;
  }

  #report(error: unknown, row?: ListedRow): void {
    if (!(error instanceof RemandError)) throw error;
    if (error.code === 'engine-closed') return;
    if (row && error.code !== 'store-unavailable') this.#stuck.set(row.id, row.changed);
    else {
      const isRepeat = this.#lastFailure?.message === error.message;
      this.#lastFailure = { message: error.message, at: performance.now() };
      if (isRepeat) return;
    }
    this.#onError(error);
  }
}
