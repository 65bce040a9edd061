import type { Store } from '../store.js';

/** The clock may jump, so a time that is due is compared with it this often. */
const LOOK_MS = 1000;
const HOUR_MS = 3_600_000;

/** Wakes a session when its run's next timer is due. While it is set, it keeps the process alive. */
export class Alarm {
  readonly #clock: Pick<Store, 'now'>;
  readonly #wake: () => void;
  #timer: NodeJS.Timeout | undefined;
  #due: number | undefined;

  constructor(clock: Pick<Store, 'now'>, wake: () => void) {
    this.#clock = clock;
    this.#wake = wake;
  }

  set(due = Number.POSITIVE_INFINITY): void {
    if (due === this.#due) return;
    this.stop();
    this.#due = due;
    this.#look(due);
  }

  /** A store that stays broken must not keep the process alive, unless someone waits for the session to end. */
  retryIn(milliseconds: number, keepsAlive: boolean): void {
    this.stop();
    this.#timer = setTimeout(this.#wake, milliseconds);
    if (!keepsAlive) this.#timer.unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#due = undefined;
  }

  #look(due: number): void {
    const left = due - this.#clock.now();
    if (left > 0)
      this.#timer = setTimeout(() => this.#look(due), Number.isFinite(left) ? Math.min(left, LOOK_MS) : HOUR_MS);
    else {
      this.#due = undefined;
      this.#wake();
    }
  }
}
