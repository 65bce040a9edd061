import { keyText } from '../../runtime/presentation/places.js';
import { printable } from '../../schemas/values/text.js';

const MOST_LISTED = 40;

/** The keys of items, to be picked by name or by number. */
export class ItemMenu {
  readonly #keys: readonly string[];
  readonly #known: ReadonlySet<string>;
  /** Where a key is itself a number, a number must not stand for another item. */
  readonly #isNumbered: boolean;

  constructor(keys: readonly string[]) {
    this.#keys = keys;
    this.#known = new Set(keys);
    this.#isNumbered = !keys.some(isNumber);
  }

  lines(): string[] {
    const rest = this.#keys.length - MOST_LISTED;
    return [
      ...this.#keys
        .slice(0, MOST_LISTED)
        .map((key, index) => `  ${this.#isNumbered ? `${index + 1}) ` : ''}${printable(keyText(key))}`),
      ...(rest > 0 ? [`  and ${rest} more, which can be picked by their keys`] : []),
    ];
  }

  /** Each line is one key, or else several keys or numbers with commas between them. */
  read(text: string): { picked: string[]; unknown?: string } {
    const words = text
      .split('\n')
      .flatMap((line) => (this.#known.has(line) ? [line] : line.split(',').map((word) => word.trim())))
      .filter((word) => word !== '');
    const picked = words.flatMap((word) => this.#find(word) ?? []);
    return { picked: [...new Set(picked)], unknown: words.find((word) => this.#find(word) === undefined) };
  }

  #find(word: string): string | undefined {
    if (this.#known.has(word)) return word;
    if (this.#isNumbered && isNumber(word))
      return Number(word) <= MOST_LISTED ? this.#keys[Number(word) - 1] : undefined;
    return this.#keys.find((key) => JSON.stringify(key) === word);
  }
}

function isNumber(text: string): boolean {
  return /^\d+$/.test(text);
}
