import type { Place } from './events.js';

/** A node as messages name it: `"fix"`, or `"fix" for "src/a.ts"`. */
export function namePlace({ label, item }: Place): string {
  const quote = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 79)}…` : text);
  return item === undefined ? quote(label) : `${quote(label)} for ${quote(item)}`;
}
