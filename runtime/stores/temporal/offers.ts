import type { Slots } from '../../engine/sessions/slots.js';
import type { CommandOf } from '../../machine/index.js';
import type { Offer, Receipt } from './protocol.js';

/** How long an offer stands at first. A server that is too busy for that gets longer ones. */
const STANDS_MS = 3000;
const LONGEST_MS = 60_000;

/** What the sessions of one engine have learnt of the server's clock, and the count that names their offers. */
export interface Tally {
  /** The server's time less this process's, if anything too low. */
  skew?: number;
  offers: number;
}

/** The offers of one session that the log has not answered yet. Each holds the slots that it promises. */
export class Offers {
  readonly #open = new Map<string, number>();
  readonly #slots: Slots;
  readonly #tally: Tally;
  readonly #code: string;
  #standsMs = STANDS_MS;

  constructor(slots: Slots, tally: Tally, code: string) {
    this.#slots = slots;
    this.#tally = tally;
    this.#code = code;
  }

  get size(): number {
    return this.#open.size;
  }

  /** The server's time, or a little earlier. */
  now(): number {
    return Date.now() + (this.#tally.skew ?? 0);
  }

  make(slots: number, verified?: CommandOf<'verified'>): Offer {
    const id = (++this.#tally.offers).toString(36);
    this.#slots.take(slots);
    this.#open.set(id, slots);
    return { id, slots, code: this.#code, until: this.now() + this.#standsMs, verified };
  }

  /** Gives back the slots of an offer, and says how many they were. */
  withdraw(id: string): number {
    const slots = this.#open.get(id) ?? 0;
    this.#open.delete(id);
    this.#slots.give(slots);
    return slots;
  }

  withdrawAll(): void {
    for (const id of this.#open.keys()) this.withdraw(id);
  }

  answered({ id, now, isDeclined }: Receipt): number {
    const skew = now - Date.now();
    this.#tally.skew = Math.max(skew, this.#tally.skew ?? skew);
    this.#standsMs = isDeclined ? Math.min(2 * this.#standsMs, LONGEST_MS) : STANDS_MS;
    return this.withdraw(id);
  }
}
