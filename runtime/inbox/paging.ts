export interface Paged<Item> {
  items: Item[];
  /** The `after` of the next page. */
  next: string | undefined;
}

/** Asks for one item more than fits, to learn whether another page follows. */
export async function paged<Item extends { id: string } | { seq: number }>(
  limit: number,
  list: (limit: number) => Promise<Item[]>,
): Promise<Paged<Item>> {
  const found = await list(limit + 1);
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next: last && ('seq' in last ? String(last.seq) : last.id) };
}
