const SOURCE = Symbol('source');

/**
 * Gives a function that adds these fields to an object, as its own enumerable getters, which read from a source.
 * All such objects share the getters. Getters written in an object literal are made anew each time, in V8's old space,
 * from where they keep all that they close over alive until a full collection.
 */
export function lazyFields<Source, Fields extends object>(
  readers: { readonly [Name in keyof Fields]: (source: Source) => Fields[Name] },
): <Target extends object>(target: Target, source: Source) => Target & Readonly<Fields>;
export function lazyFields(
  readers: Record<string, (source: unknown) => unknown>,
): (target: object, source: unknown) => object {
  const getters = Object.entries(readers).map(([name, read]): [string, PropertyDescriptor] => [
    name,
    {
      enumerable: true,
      configurable: true,
      get(this: { readonly [SOURCE]: unknown }) {
        return read(this[SOURCE]);
      },
    },
  ]);
  return (target, source) => {
    Object.defineProperty(target, SOURCE, { value: source });
    for (const [name, getter] of getters) Object.defineProperty(target, name, getter);
    return target;
  };
}
