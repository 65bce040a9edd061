export const LIMITS = {
  nodes: 10_000,
  /** The most that `maxItems` or `maxCalls` may be. */
  items: 10_000,
  /** The results that one round of a handler may store with `once`. */
  onces: 10_000,
  /** The names in a list of approvers that is read from a path. */
  approvers: 1000,
  /** The key of an item, a call, a `once`, a message, or an exclusive run. */
  keyCharacters: 1000,
  /** One input, output, form or suspend value, as UTF-8 JSON. */
  valueBytes: 16 * 1024 * 1024,
  valueDepth: 200,
  noteCharacters: 256 * 1024,
  /** The name of a person or a group, and a run id. */
  nameCharacters: 200,
  durationMs: 10 * 366 * 24 * 60 * 60 * 1000,
} as const;
