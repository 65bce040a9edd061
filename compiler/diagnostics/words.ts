import { inspect } from 'node:util';
import { distance } from 'fastest-levenshtein';
import { isZodSchema } from '../../schemas/declaration/zod-tree.js';
import { JSON_TYPES } from '../../schemas/values/json-schema.js';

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
  const validator = validatorOf(value);
  if (validator) return validator === 'JSON Schema' ? 'a JSON Schema' : `a schema of ${validator}`;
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

/** The library that a schema is from, if it is not zod 4. */
export function validatorOf(value: unknown): string | undefined {
  if (isZodSchema(value) || value === null || (typeof value !== 'object' && typeof value !== 'function'))
    return undefined;
  const standard: unknown = '~standard' in value ? value['~standard'] : undefined;
  const vendor = typeof standard === 'object' && standard !== null && 'vendor' in standard && standard.vendor;
  if ('_def' in value && 'safeParse' in value) return 'zod 3';
  // Zod 4 puts its own name on the JSON Schema that it writes.
  if (typeof vendor === 'string' && vendor !== 'zod') return vendor.slice(0, LONGEST_TEXT);
  if ('__isYupSchema__' in value) return 'yup';
  if (Symbol.for('TypeBox.Kind') in value || '~kind' in value) return 'TypeBox';
  if (Symbol.for('vercel.ai.schema') in value) return 'the AI SDK';
  const isTyped = 'type' in value && JSON_TYPES.some((type) => type === value.type);
  return isTyped || ['$schema', '$ref', 'anyOf', 'oneOf'].some((key) => key in value) ? 'JSON Schema' : undefined;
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
