/** The interval is the time since the last change divided by this. */
const RATIO = 10;

/** How often to ask the engine for changes, which may be a query on a server: often after one, then less and less. */
export class PollInterval {
  readonly shortestMs: number;
  readonly #longestMs: number;
  #changedAt = performance.now();
  #polledAt = Number.NEGATIVE_INFINITY;

  constructor(longestMs: number) {
    this.#longestMs = longestMs;
    this.shortestMs = longestMs / RATIO;
  }

  /** Whether a poll is due. If it is, the next interval starts now. */
  claimPoll(): boolean {
    const now = performance.now();
    if (now - this.#polledAt < Math.min((now - this.#changedAt) / RATIO, this.#longestMs)) return false;
    this.#polledAt = now;
    return true;
  }

  /** Makes a poll due, and goes back to the shortest interval, because something has changed. */
  reset(): void {
    this.#polledAt = Number.NEGATIVE_INFINITY;
    this.#changedAt = performance.now();
  }
}
