/** Forgetting a run that is stuck costs only one more offer of it. */
const MOST_STUCK = 100_000;

/**
 * The runs that a worker has been given for one purpose, and those that it could not move. A run's `version` is anything
 * that differs once the run has changed, and so is worth offering again.
 */
export class Offers {
  readonly #open = new Map<string, Promise<void>>();
  readonly #stuck = new Map<string, string | number>();
  readonly #onEnd: (runId: string) => void;

  constructor(onEnd: (runId: string) => void) {
    this.#onEnd = onEnd;
  }

  /** How many the worker has now. */
  get size(): number {
    return this.#open.size;
  }

  /** How many `isNew` may turn away. */
  get known(): number {
    return this.#open.size + this.#stuck.size;
  }

  isNew(runId: string, version: string | number): boolean {
    return !this.#open.has(runId) && this.#stuck.get(runId) !== version;
  }

  /** Calls `take` if the run is new. Resolves when the worker has let go of the run. */
  async offer(runId: string, version: string | number, take: () => Promise<boolean>): Promise<void> {
    if (!this.isNew(runId, version)) return this.#open.get(runId);
    const done = take()
      .then((hasMoved) => {
        if (this.#stuck.size >= MOST_STUCK) this.#stuck.clear();
        if (hasMoved) this.#stuck.delete(runId);
        else this.#stuck.set(runId, version);
      })
      .finally(() => {
        this.#open.delete(runId);
        this.#onEnd(runId);
      });
    this.#open.set(runId, done);
    return done;
  }

  async ended(): Promise<void> {
    await Promise.all(this.#open.values());
  }
}
