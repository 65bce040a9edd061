/** The rest between two looks is this many times shorter than the quiet before it. */
const RATIO = 10;

/** How often to ask the engine for changes, which may be a query on a server: often after news, then less and less. */
export class PollInterval {
  readonly shortestMs: number;
  readonly #longestMs: number;
  #newsAt = performance.now();
  #lookedAt = Number.NEGATIVE_INFINITY;

  constructor(longestMs: number) {
    this.#longestMs = longestMs;
    this.shortestMs = longestMs / RATIO;
  }

  /** Whether it is time for a look, which is then counted. */
  claimPoll(): boolean {
    const now = performance.now();
    if (now - this.#lookedAt < Math.min((now - this.#newsAt) / RATIO, this.#longestMs)) return false;
    this.#lookedAt = now;
    return true;
  }

  reset(): void {
    this.#newsAt = performance.now();
  }
}
