import type { Artifact } from './artifact.js';
import { child, isJsonObject, type Json } from './json.js';

/**
 * An earlier value in which each file that still has the same bytes in the same place has today's path, so that a
 * step which writes to a new folder every round is not taken to have changed anything. `files` are those of `now`.
 */
export function withCurrentPaths(earlier: Json, now: Json, files: readonly Artifact[]): Json {
  if (files.length === 0) return earlier;
  const known = new Set(files.map(({ sha256, path }) => `${sha256} ${path}`));
  const follow = (old: Json, current: Json | undefined): Json => {
    if (Array.isArray(old)) return old.map((item, index) => follow(item, child(current, String(index))));
    if (!isJsonObject(old) || !isJsonObject(current)) return old;
    const { sha256, path } = current;
    const isFile = typeof sha256 === 'string' && typeof path === 'string' && known.has(`${sha256} ${path}`);
    if (isFile && old.sha256 === sha256) return { ...old, path };
    return Object.fromEntries(Object.entries(old).map(([key, inner]) => [key, follow(inner, child(current, key))]));
  };
  return follow(earlier, now);
}
