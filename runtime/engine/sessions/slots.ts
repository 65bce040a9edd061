import type { RunState, StartExecution } from '../../machine/index.js';

/** A count of handlers that may run at once, shared by the runs of an engine. */
export class Slots {
  #free: number;
  readonly #waiting = new Set<() => void>();
  /** Told once, when a slot is left over after the waiters have had theirs. */
  readonly onSpare = new Set<() => void>();

  constructor(count: number) {
    this.#free = count;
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

  /** Says whether someone waits for a slot, then wakes those that have waited longest. */
  wait(wake: () => void, isWaiting: boolean): void {
    if (isWaiting) this.#waiting.add(wake);
    else this.#waiting.delete(wake);
    this.wakeWaiters();
  }

  wakeWaiters(): void {
    let offers = this.#free;
    for (const waiter of this.#waiting) {
      if (offers-- <= 0) return;
      this.#waiting.delete(waiter);
      waiter();
    }
    if (offers <= 0 || this.onSpare.size === 0) return;
    for (const listener of this.onSpare) listener();
    this.onSpare.clear();
  }
}

/**
 * What an engine may run at once. Steps that were running in two crashes are suspects, and start one at a time, so
 * that the next crash shows which of them is the cause.
 */
export class Capacity {
  readonly handlers: Slots;
  readonly suspects = new Slots(1);

  constructor(concurrency = Number.POSITIVE_INFINITY) {
    this.handlers = new Slots(concurrency);
  }

  take({ isSuspect, sharesSlot }: StartExecution): void {
    if (!sharesSlot) this.handlers.take(1);
    if (isSuspect) this.suspects.take(1);
  }

  give({ isSuspect, sharesSlot }: StartExecution): void {
    if (!sharesSlot) this.handlers.give(1);
    if (isSuspect) this.suspects.give(1);
  }

  /** Which slots a run is short of, straight after it has been scheduled. */
  lackOf({ readyCount, suspects }: RunState): Slots | undefined {
    if (readyCount === 0) return undefined;
    return this.handlers.free <= 0
      ? this.handlers
      : suspects.size > 0 && this.suspects.free <= 0
        ? this.suspects
        : undefined;
  }

  /** Has a session woken once one of the slots that it lacks is free, which may be at once. */
  wait(wake: () => void, lack: Slots | undefined): void {
    this.handlers.wait(wake, lack === this.handlers);
    this.suspects.wait(wake, lack === this.suspects);
  }
}
