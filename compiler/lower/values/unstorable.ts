import type { z } from 'zod';
import {
  DEEPEST_SCHEMA,
  innerSchemas,
  isZodSchema,
  partsOf,
  resultPartsOf,
} from '../../../schemas/declaration/zod-tree.js';
import type { Unstorable } from '../../diagnostics/catalogue/options.js';

interface UnstorablePart {
  readonly path: readonly string[];
  readonly kind: Unstorable;
}

/** The places where a schema shows that its result is not JSON. What goes into a pipe may be anything. */
export function unstorableParts(root: z.core.$ZodType): UnstorablePart[] {
  if (partsOf(root).some(({ path }) => path.length >= DEEPEST_SCHEMA)) return [{ path: [], kind: 'endless' }];
  const faults = new Map<string, UnstorablePart>();
  for (const { schema, path } of resultPartsOf(root, isSpareInstance)) {
    const kind = unstorableKind(schema);
    const key = path.join('.');
    if (kind && !faults.has(key)) faults.set(key, { path, kind });
  }
  return [...faults.values()];
}

/** The first part of a zod 4 schema that is not one itself. */
export function foreignPart(root: z.core.$ZodType): { path: readonly string[]; value: unknown } | undefined {
  for (const { schema, path } of partsOf(root)) {
    for (const [key, value] of innerSchemas(schema)) {
      const isLeftOut = key === '*' && (value === undefined || value === null);
      if (!isLeftOut && !isZodSchema(value)) return { path: key === undefined ? path : [...path, key], value };
    }
  }
  return undefined;
}

/** Libraries write "text or bytes" as a union with an `instanceof`. Its other options are still of use. */
function isSpareInstance(part: unknown, holder: z.core.$ZodTypes): boolean {
  const { def } = holder._zod;
  return def.type === 'union' && isInstance(part) && !def.options.every(isInstance);
}

/** Whether this is a `z.instanceof()` of a class that JSON does not have. */
export function isInstance(schema: unknown): boolean {
  if (!isZodSchema(schema)) return false;
  const { bag, parent } = schema._zod;
  const required = 'Class' in bag ? bag.Class : undefined;
  return required === undefined ? isInstance(parent) : required !== Object && required !== Array;
}

function unstorableKind(schema: z.core.$ZodTypes): Unstorable | undefined {
  const { def } = schema._zod;
  switch (def.type) {
    case 'date':
    case 'map':
    case 'set':
    case 'bigint':
    case 'nan':
    case 'symbol':
    case 'function':
    case 'promise':
    case 'file':
      return def.type;
    case 'custom':
      return isInstance(schema) ? 'instance' : undefined;
    case 'literal':
      return def.values.some((value) => typeof value === 'bigint') ? 'bigint' : undefined;
    default:
      return undefined;
  }
}
