import { isOutage, isRefusal } from '../connection/errors.js';

interface Pending<Item, Result> {
  readonly item: Item;
  readonly bytes: number;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
}

interface Sizes {
  readonly mostItems: number;
  /** With more than one, this process prepares a batch while the server works on another. */
  readonly mostAtOnce: number;
}

const MOST_BYTES = 4 * 1024 * 1024;

/** Gathers what is asked for in one turn of the event loop, or while earlier batches are under way, into round trips. */
export class Batches<Item, Result> {
  readonly #sizes: Sizes;
  readonly #send: (items: Item[]) => Promise<(item: Item, position: number) => Result>;
  readonly #pending: Pending<Item, Result>[] = [];
  #underWay = 0;

  /** `send` gives a function that tells the result of each item, and may throw for that item alone. */
  constructor(sizes: Sizes, send: (items: Item[]) => Promise<(item: Item, position: number) => Result>) {
    this.#sizes = sizes;
    this.#send = send;
  }

  add(item: Item, bytes = 0): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#pending.push({ item, bytes, resolve, reject }) === 1) process.nextTick(() => this.#flush());
    });
  }

  #flush(): void {
    while (this.#pending.length > 0 && this.#underWay < this.#sizes.mostAtOnce) {
      let [count, bytes] = [0, 0];
      for (const next of this.#pending) {
        bytes += next.bytes;
        if (++count >= this.#sizes.mostItems || bytes >= MOST_BYTES) break;
      }
      void this.#run(this.#pending.splice(0, count));
    }
  }

  async #run(batch: readonly Pending<Item, Result>[]): Promise<void> {
    this.#underWay++;
    try {
      const resultOf = await this.#send(batch.map(({ item }) => item));
      for (const [position, { item, resolve, reject }] of batch.entries()) {
        try {
          resolve(resultOf(item, position));
        } catch (thrown) {
          reject(thrown);
        }
      }
    } catch (thrown) {
      if (batch.length > 1 && isRefusal(thrown)) await Promise.all(batch.map((one) => this.#run([one])));
      else for (const { reject } of batch) reject(thrown);
      // The database has been tried for long enough. Each batch that waits would otherwise try it as long again.
      if (isOutage(thrown)) for (const { reject } of this.#pending.splice(0)) reject(thrown);
    }
    this.#underWay--;
    this.#flush();
  }
}
