const TICK_MS = 1000;
const MOST_TICKS = 30;

export const SILENCE = 'REMAND_SILENCE';

/**
 * Gives up on a server that says nothing, as when a network drops packets. It counts ticks and not time, so a handler
 * that blocks the event loop does not make an answer that is already waiting look late.
 */
export class Watchdog {
  readonly #waits = new Set<{ ticks: number; giveUp(): void }>();
  #timer: NodeJS.Timeout | undefined;

  watch<Result>(awaited: string, work: Promise<Result>): Promise<Result> {
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS).unref();
    return new Promise((resolve, reject) => {
      const giveUp = (): void =>
        reject(Object.assign(new Error(`${awaited} did not come in ${MOST_TICKS} seconds`), { code: SILENCE }));
      const wait = { ticks: 0, giveUp };
      this.#waits.add(wait);
      const end = (): boolean => this.#waits.delete(wait);
      work.then(resolve, reject);
      work.then(end, end);
    });
  }

  #tick(): void {
    for (const wait of this.#waits) {
      if (++wait.ticks <= MOST_TICKS) continue;
      this.#waits.delete(wait);
      wait.giveUp();
    }
    if (this.#waits.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
