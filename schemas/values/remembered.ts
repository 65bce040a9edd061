interface Memory<Key, Result> {
  get(key: Key): Result | undefined;
  set(key: Key, result: Result): unknown;
}

/** What a map has under a key, which is worked out and stored the first time. */
export function remembered<Key, Result>(results: Memory<Key, Result>, key: Key, compute: () => Result): Result {
  const known = results.get(key);
  if (known !== undefined) return known;
  const result = compute();
  results.set(key, result);
  return result;
}
