/** An event must be the same in memory as it is after storage. The fields of `data` follow those of `head`. */
export function withoutUndefined<Data extends object>(data: Data): Data;
export function withoutUndefined<Data extends object, Head extends object>(data: Data, head: Head): Head & Data;
export function withoutUndefined(data: Record<string, unknown>, head: Record<string, unknown> = {}): object {
  // A copy, since deleting a key leaves an object in a form that is slow to read and to serialise.
  for (const key in data) {
    const value = data[key];
    if (value !== undefined) head[key] = value;
  }
  return head;
}
