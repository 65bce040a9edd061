import { stringify } from 'safe-stable-stringify';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isJsonObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads an own property, so that a key such as `constructor` finds nothing inherited. */
export function child(value: Json | undefined, key: string): Json | undefined {
  if (Array.isArray(value)) return /^\d+$/.test(key) ? value[Number(key)] : undefined;
  return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Whether two pieces of JSON data are equal, whatever the order of their keys. */
export function same(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  return typeof left === 'object' && typeof right === 'object' && stringify(left) === stringify(right);
}

/** The keys that lead to a part of a value. */
export type Path = readonly string[];

/** What is left of each path after its first key, by that key. */
export function groupByFirstKey(paths: readonly Path[]): Map<string, Path[]> {
  const groups = new Map<string, Path[]>();
  for (const [key, ...rest] of paths) {
    if (key === undefined) continue;
    const group = groups.get(key) ?? [];
    group.push(rest);
    groups.set(key, group);
  }
  return groups;
}
