/** An event must be the same in memory as it is after storage. */
export function withoutUndefined<Data extends object>(data: Data): Data {
  // A copy, since deleting a key leaves an object in a form that is slow to read and to serialise.
  const copy: Data = Object.create(Object.prototype);
  for (const key in data) {
    const value = data[key];
    if (value !== undefined) copy[key] = value;
  }
  return copy;
}
