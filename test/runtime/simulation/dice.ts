/** Seeded chance, in the forms that generators need. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x2c1b3c6d);
  }

  /** A counter passed through an integer hash, so that neighbouring seeds share nothing. */
  #next() {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  below = (count) => Math.floor(this.#next() * count);
  chance = (probability) => this.#next() < probability;
  pick = (items) => items[this.below(items.length)];
  maybe = (probability, value) => (this.chance(probability) ? value : undefined);

  /** At least one of the items, if there is any. */
  some(items) {
    const always = this.pick(items);
    return items.filter((item) => item === always || this.chance(0.35));
  }

  shuffled(items) {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }

  /** Picks from `[weight, item]` pairs. */
  weighted(pairs) {
    let left = this.#next() * pairs.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, item] of pairs) {
      left -= weight;
      if (left < 0) return item;
    }
    return pairs.at(-1)[1];
  }
}
