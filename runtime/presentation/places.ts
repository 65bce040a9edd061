import type { Place } from '../../schemas/run/events.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { counted } from '../../schemas/values/text.js';
import { joined } from './terms.js';

const MOST_NAMED = 4;
const KEY_CHARACTERS = 80;

/** A key in quotes, so that it cannot pass for the words around it. A long one keeps both ends, as paths differ late. */
export function keyText(key: string): string {
  const characters = [...key];
  const half = KEY_CHARACTERS / 2;
  const shown =
    characters.length > KEY_CHARACTERS ? characters.toSpliced(half, characters.length - 2 * half, '…') : characters;
  return JSON.stringify(shown.join(''));
}

/** A few keys by name, and more by their number: `"a" and "b"`, or `12 items`. */
export function keysText(keys: readonly string[]): string {
  return keys.length > MOST_NAMED ? counted(keys.length, 'item') : joined(keys.map(keyText));
}

/** A node in a sentence: `fix`, or in a scope `fix for "src/a.ts"`. */
export function placeText({ label, item }: Place): string {
  return item === undefined ? label : `${label} for ${keyText(item)}`;
}

/** Each label once, with its items: `plan`, `fix for 12 items`. */
export function placeTexts(places: readonly Place[]): string[] {
  return [...byLabel(places)].map(([label, group]) => {
    const keys = [...new Set(group.flatMap(({ item }) => item ?? []))];
    return keys.length === 0 ? label : `${label} for ${keysText(keys)}`;
  });
}

export function placesText(places: readonly Place[]): string {
  return joined(placeTexts(places));
}

export function byLabel<Placed extends Place>(places: readonly Placed[]): Map<string, Placed[]> {
  return new Map(groupBy(places, ({ label }) => label).map((group) => [group[0].label, group]));
}

/** Where a request is asked: as `placeText`, or in a tool `allow in the call "a" of refund`. */
export function requestPlace({ label, item, tool }: Place & { tool?: string }): string {
  if (tool === undefined || item === undefined) return placeText({ label, item });
  return `${label} in the call ${keyText(item)} of ${tool}`;
}
