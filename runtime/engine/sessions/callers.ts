import type { Executions } from '../handlers/executions.js';
import type { Reader } from '../log/run-queue.js';

export interface CallerOptions {
  /** Tells the caller to leave: it wants nothing more to start, and waits for what is running. */
  readonly signal?: AbortSignal;
  /** A worker does not sit through a back-off, or wait for another engine that has the lease. */
  readonly isWorker?: boolean;
}

interface Caller extends Reader, CallerOptions {
  isLeaving: boolean;
  readonly leave: () => void;
}

/** On shutdown: how long handlers get to finish, and then how long to heed their signal. */
const FINISH_MS = 2000;
const HEED_MS = 1000;

/** Those who wait for a session to drive a run. Once every one of them is leaving, its handlers are wound down. */
export class Callers {
  readonly #callers = new Set<Caller>();
  readonly #executions: Executions;
  readonly #wake: () => void;
  #shutdown: NodeJS.Timeout[] = [];

  constructor(executions: Executions, wake: () => void) {
    this.#executions = executions;
    this.#wake = wake;
  }

  get wantDriving(): boolean {
    for (const { isLeaving } of this.#callers) if (!isLeaving) return true;
    return false;
  }

  get wantWaiting(): boolean {
    return [...this.#callers].some(({ isLeaving, isWorker }) => !isLeaving && !isWorker);
  }

  add(reader: Reader, options: CallerOptions): void {
    const leave = (): void => {
      caller.isLeaving = true;
      if (!this.wantDriving) this.windDown();
    };
    const caller = {
      stored: reader.stored,
      failed: reader.failed,
      signal: options.signal,
      isWorker: options.isWorker,
      isLeaving: false,
      leave,
    };
    this.#callers.add(caller);
    options.signal?.addEventListener('abort', leave);
    this.stopWindingDown();
  }

  /** Takes callers out, to be told how the run stands or why it cannot be driven. */
  remove(which: 'all' | 'workers'): Reader[] {
    const removed = [...this.#callers].filter(({ isWorker }) => isWorker || which === 'all');
    for (const caller of removed) {
      this.#callers.delete(caller);
      caller.signal?.removeEventListener('abort', caller.leave);
    }
    return removed;
  }

  windDown(): void {
    for (const caller of this.#callers) caller.isLeaving = true;
    if (this.#shutdown.length > 0) return;
    this.#shutdown = [
      setTimeout(() => this.#executions.interrupt(), FINISH_MS),
      setTimeout(() => this.#executions.abandon(), FINISH_MS + HEED_MS),
    ];
    this.#wake();
  }

  stopWindingDown(): void {
    for (const timer of this.#shutdown.splice(0)) clearTimeout(timer);
  }
}
