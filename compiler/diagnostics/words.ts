import { inspect } from 'node:util';
import { distance } from 'fastest-levenshtein';
import { isZodSchema } from '../../schemas/declaration/zod-tree.js';

const LONGEST_TEXT = 80;

export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
}

/** `"a", "b" or "c"`, cut short after `most`. */
export function quoteList(items: readonly string[], joiner: 'and' | 'or', most = 5): string {
  const shown = items.slice(0, most).map(quote);
  if (items.length > most) shown.push(`${items.length - most} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} ${joiner} ${shown.at(-1)}` : shown.join('');
}

/** `a → b → c`, without the middle of a very long path. */
export function arrows(labels: readonly string[]): string {
  const long = labels.length > 24;
  return (long ? [...labels.slice(0, 10), `(${labels.length - 20} more)`, ...labels.slice(-10)] : labels).join(' → ');
}

/** A value of any kind, briefly. */
export function describeValue(value: unknown): string {
  if (isZodSchema(value)) return `a zod ${value._zod.def.type}`;
  if (typeof value === 'function') return 'a function';
  if (value instanceof Promise) return 'a promise';
  if (Array.isArray(value)) return value.length === 0 ? 'an empty list' : 'a list';
  if (typeof value === 'object' && value !== null) {
    return Object.keys(value).length === 0 && Object.getPrototypeOf(value) === Object.prototype
      ? 'an empty object'
      : 'an object';
  }
  return inspect(value, { maxStringLength: LONGEST_TEXT, breakLength: Number.POSITIVE_INFINITY });
}

/** The candidate that `word` is most likely a slip for, if any is close enough. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.toLowerCase();
  let best: string | undefined;
  let least = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= least) continue;
    const edits = distance(typed, candidate.toLowerCase());
    if (edits < least && edits < Math.max(typed.length, candidate.length)) [best, least] = [candidate, edits];
  }
  return best;
}
