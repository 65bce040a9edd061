/** Tells how a run stands. It differs whenever a watcher of the run should look at it. */
type StandingOf = (runId: string) => string;

interface Watch {
  readonly listeners: Set<() => void>;
  /** How the run stood when this process last read or wrote it. */
  seen?: string;
}

/** Finds other processes' writes: one timer looks at every run that is watched. */
export class Watches {
  readonly #watches = new Map<string, Watch>();
  readonly #everyMs: number;
  readonly #look: (runIds: string[]) => StandingOf | Promise<StandingOf>;
  #timer: NodeJS.Timeout | undefined;
  #isPolling = false;

  constructor(everyMs: number, look: (runIds: string[]) => StandingOf | Promise<StandingOf>) {
    this.#everyMs = everyMs;
    this.#look = look;
  }

  add(runId: string, listener: () => void): () => void {
    const watch = this.#watches.get(runId) ?? { listeners: new Set() };
    watch.listeners.add(listener);
    this.#watches.set(runId, watch);
    this.#timer ??= setInterval(() => this.#poll(), this.#everyMs).unref();
    return () => {
      if (watch.listeners.delete(listener) && watch.listeners.size === 0) this.#watches.delete(runId);
    };
  }

  has(runId: string): boolean {
    return this.#watches.has(runId);
  }

  saw(runId: string, standingOf: StandingOf): void {
    const watch = this.#watches.get(runId);
    if (watch) watch.seen = standingOf(runId);
  }

  clear(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#watches.clear();
  }

  async #poll(): Promise<void> {
    if (this.#watches.size === 0) return this.clear();
    if (this.#isPolling) return;
    this.#isPolling = true;
    let changed = [...this.#watches].map(([runId, watch]) => ({ runId, watch, seen: watch.seen }));
    try {
      const standingOf = await this.#look([...this.#watches.keys()]);
      changed = changed.filter(({ runId, watch, seen }) => {
        // What this process read or wrote during the look is at least as new.
        if (watch.seen !== seen) return false;
        watch.seen = standingOf(runId);
        return watch.seen !== seen;
      });
    } catch {
      // Every watcher is told, and meets the failure when it reads.
    }
    this.#isPolling = false;
    for (const { watch } of changed) for (const listener of watch.listeners) listener();
  }
}
