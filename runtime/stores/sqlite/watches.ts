const POLL_MS = 50;

interface Watch {
  readonly listeners: Set<() => void>;
  /** How the run stood when this process last read or wrote it. */
  seen?: string;
}

/** SQLite tells no process of another's writes, so one timer looks at every run that is watched. */
export class Watches {
  readonly #watches = new Map<string, Watch>();
  readonly #look: () => (runId: string) => string;
  #timer: NodeJS.Timeout | undefined;

  /** `look` begins one round, and gives a function that tells how a run stands. */
  constructor(look: () => (runId: string) => string) {
    this.#look = look;
  }

  add(runId: string, listener: () => void): () => void {
    const watch = this.#watches.get(runId) ?? { listeners: new Set() };
    watch.listeners.add(listener);
    this.#watches.set(runId, watch);
    if (!this.#timer) {
      this.#timer = setInterval(() => this.#poll(), POLL_MS);
      this.#timer.unref();
    }
    return () => {
      if (watch.listeners.delete(listener) && watch.listeners.size === 0) this.#watches.delete(runId);
    };
  }

  has(runId: string): boolean {
    return this.#watches.has(runId);
  }

  saw(runId: string, standingOf: (runId: string) => string): void {
    const watch = this.#watches.get(runId);
    if (watch) watch.seen = standingOf(runId);
  }

  clear(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#watches.clear();
  }

  #poll(): void {
    let changed = [...this.#watches];
    if (changed.length === 0) {
      this.clear();
      return;
    }
    try {
      const standingOf = this.#look();
      changed = changed.filter(([runId, watch]) => {
        const { seen } = watch;
        watch.seen = standingOf(runId);
        return watch.seen !== seen;
      });
    } catch {
      // Every watcher is told, and meets the failure when it reads.
    }
    for (const [, { listeners }] of changed) for (const listener of listeners) listener();
  }
}
