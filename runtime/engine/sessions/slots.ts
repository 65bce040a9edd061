/** Shares an engine's `concurrency` between its runs. */
export class Slots {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(concurrency = Number.POSITIVE_INFINITY) {
    this.#free = concurrency;
  }

  get free(): number {
    return this.#free;
  }

  take(count: number): void {
    this.#free -= count;
  }

  give(count: number): void {
    this.#free += count;
  }

  /** Says whether a run has work that waits for a slot, then wakes the runs that have waited longest. */
  want(wake: () => void, isWanted: boolean): void {
    if (isWanted) this.#waiting.add(wake);
    else this.#waiting.delete(wake);
    let offers = this.#free;
    for (const waiter of this.#waiting) {
      if (offers-- <= 0) return;
      this.#waiting.delete(waiter);
      waiter();
    }
  }
}
