import { quoteShort } from '../values/text.js';
import type { Place } from './events.js';

/** A node as messages name it: `"fix"`, or `"fix" for "src/a.ts"`. */
export function namePlace({ label, item }: Place): string {
  return item === undefined ? quoteShort(label) : `${quoteShort(label)} for ${quoteShort(item)}`;
}
