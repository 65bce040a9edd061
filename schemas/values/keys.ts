import { child, type Json } from './json.js';
import { LIMITS } from './limits.js';
import { quoteShort } from './text.js';

/** The key that a value stands for: of an item, a message or an exclusive run. A number is the same key as its digits. */
export function keyOf(value: Json | undefined): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && value !== '' && value.length <= LIMITS.keyCharacters ? value : undefined;
}

/** Says what a value that is no key is instead. */
export function whyNoKey(value: Json | undefined): string {
  if (value === undefined || value === null) return 'is missing';
  if (typeof value !== 'string') return 'is neither text nor a number';
  return value === '' ? 'is empty' : `is longer than the limit of ${LIMITS.keyCharacters} characters`;
}

export interface KeyFault {
  readonly index: number;
  readonly fault: string;
}

/** The items of a list by their keys, which are at this dotted path in them, or what is wrong with one. */
export function keyItems(list: readonly Json[], path: string | undefined): Map<string, Json> | KeyFault {
  const steps = path?.split('.') ?? [];
  const items = new Map<string, Json>();
  for (const [index, item] of list.entries()) {
    const value = steps.reduce<Json | undefined>(child, item);
    const key = keyOf(value);
    if (key === undefined) return { index, fault: `the key of item ${index + 1} ${whyNoKey(value)}` };
    if (items.has(key))
      return { index, fault: `item ${index + 1} has the key ${quoteShort(key)}, as an earlier one does` };
    items.set(key, item);
  }
  return items;
}
