import type { z } from 'zod';

/** Not `instanceof`: the author's copy of zod need not be ours. */
export function isZodSchema(value: unknown): value is z.core.$ZodTypes {
  return typeof value === 'object' && value !== null && '_zod' in value;
}

export interface SchemaPart {
  readonly schema: z.core.$ZodTypes;
  /** The keys that lead to it in a value, with `*` for any item. */
  readonly path: readonly string[];
}

/** A schema built by a function that calls itself has no end, and no part of it repeats. */
export const DEEPEST_SCHEMA = 200;

/** Every distinct schema within a schema, itself first. */
export function partsOf(root: unknown): SchemaPart[] {
  const parts: SchemaPart[] = [];
  const seen = new Set<unknown>();
  const visit = (schema: unknown, path: readonly string[]): boolean => {
    if (!isZodSchema(schema) || seen.has(schema)) return true;
    seen.add(schema);
    parts.push({ schema, path });
    if (path.length >= DEEPEST_SCHEMA) return false;
    return innerSchemas(schema).every(([key, inner]) => visit(inner, key === undefined ? path : [...path, key]));
  };
  visit(root, []);
  return parts;
}

/** The schemas directly inside one, each with the key that leads to it if it describes a part of the value. */
export function innerSchemas(schema: z.core.$ZodTypes): [key: string | undefined, schema: unknown][] {
  const internals = schema._zod;
  const { def } = internals;
  switch (def.type) {
    case 'object':
      return [...Object.entries(def.shape), ['*', def.catchall]];
    case 'array':
      return [['*', def.element]];
    case 'tuple':
      return [...Object.entries(def.items), ['*', def.rest]];
    case 'record':
      return [def.keyType, def.valueType].map((inner) => ['*', inner]);
    case 'union':
      return def.options.map((inner) => [undefined, inner]);
    case 'intersection':
      return [def.left, def.right].map((inner) => [undefined, inner]);
    case 'pipe':
      return [def.in, def.out].map((inner) => [undefined, inner]);
    case 'lazy':
      return 'innerType' in internals ? [[undefined, internals.innerType]] : [];
    default:
      return 'innerType' in def ? [[undefined, def.innerType]] : [];
  }
}
