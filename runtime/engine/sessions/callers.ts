import type { RunState } from '../../machine/index.js';
import type { Attempts } from '../handlers/executions.js';

interface Caller {
  readonly resolve: (state: RunState) => void;
  readonly reject: (error: unknown) => void;
  /** It still waits, but wants nothing more to start. */
  isLeaving: boolean;
}

/** On shutdown: how long handlers get to finish, and then how long to heed their signal. */
const FINISH_MS = 2000;
const HEED_MS = 1000;

/** Those who wait for a session to drive a run. Once every one of them has been told to leave, it winds down. */
export class Callers {
  readonly #callers = new Set<Caller>();
  readonly #attempts: Attempts;
  readonly #wake: () => void;
  #shutdown: NodeJS.Timeout[] = [];
  #hasEnded = false;

  constructor(attempts: Attempts, wake: () => void) {
    this.#attempts = attempts;
    this.#wake = wake;
  }

  get wantDriving(): boolean {
    return [...this.#callers].some(({ isLeaving }) => !isLeaving);
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  /** Waits until the session ends or fails. The signal tells this caller to leave. */
  join(signal?: AbortSignal): Promise<RunState> {
    let leave = (): void => {};
    const done = new Promise<RunState>((resolve, reject) => {
      const caller = { resolve, reject, isLeaving: false };
      this.#callers.add(caller);
      leave = () => {
        caller.isLeaving = true;
        this.#windDown();
      };
    });
    signal?.addEventListener('abort', leave);
    for (const timer of this.#shutdown.splice(0)) clearTimeout(timer);
    return done.finally(() => signal?.removeEventListener('abort', leave));
  }

  resolve(state: RunState): void {
    for (const { resolve } of this.#callers) resolve(state);
  }

  reject(error: unknown): void {
    for (const { reject } of this.#callers) reject(error);
    this.#callers.clear();
  }

  end(): void {
    this.#hasEnded = true;
    for (const timer of this.#shutdown) clearTimeout(timer);
  }

  /** Winds down for good. If nothing can be stored, `giveUp` is called once no handler is left. */
  async close(giveUp: () => void): Promise<void> {
    while (!this.#hasEnded) {
      const done = this.join();
      for (const caller of this.#callers) caller.isLeaving = true;
      this.#windDown();
      await done.catch(async () => {
        this.#attempts.interrupt();
        this.#attempts.abandon();
        if (this.#attempts.size === 0) giveUp();
        else await new Promise((resolve) => setTimeout(resolve, HEED_MS));
      });
    }
  }

  #windDown(): void {
    if (this.#hasEnded || this.#shutdown.length > 0 || this.wantDriving) return;
    this.#shutdown = [
      setTimeout(() => this.#attempts.interrupt(), FINISH_MS),
      setTimeout(() => this.#attempts.abandon(), FINISH_MS + HEED_MS),
    ];
    this.#wake();
  }
}
