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
  return walk(root, innerSchemas);
}

/** The schemas that describe the result of parsing, so none that only says what goes into a pipe. */
export function resultPartsOf(
  root: unknown,
  isLeftOut: (part: unknown, holder: z.core.$ZodTypes) => boolean = () => false,
): SchemaPart[] {
  return walk(root, (schema) => {
    const { def } = schema._zod;
    if (def.type === 'success') return [];
    const inner: InnerSchema[] = def.type === 'pipe' ? [[undefined, def.out]] : innerSchemas(schema);
    return inner.filter(([, part]) => !isLeftOut(part, schema));
  });
}

function walk(root: unknown, innerOf: (schema: z.core.$ZodTypes) => InnerSchema[]): SchemaPart[] {
  const parts: SchemaPart[] = [];
  const seen = new Set<unknown>();
  const visit = (schema: unknown, path: readonly string[]): boolean => {
    if (!isZodSchema(schema) || seen.has(schema)) return true;
    seen.add(schema);
    parts.push({ schema, path });
    if (path.length >= DEEPEST_SCHEMA) return false;
    return innerOf(schema).every(([key, inner]) => visit(inner, key === undefined ? path : [...path, key]));
  };
  visit(root, []);
  return parts;
}

/** A schema directly inside another, with the key that leads to it if it describes a part of the value. */
type InnerSchema = [key: string | undefined, schema: unknown];

export function innerSchemas(schema: z.core.$ZodTypes): InnerSchema[] {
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
