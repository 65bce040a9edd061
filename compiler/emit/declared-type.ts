import type { z } from 'zod';
import { isZodSchema, resultPartsOf } from '../../schemas/declaration/zod-tree.js';
import type { JsonObject } from '../../schemas/values/json.js';
import { type Amendment, convert } from '../lower/values/convert.js';
import { isInstance } from '../lower/values/unstorable.js';
import { ASSERTIONS } from '../lower/values/widen.js';

/** Names a type that JSON does not have. Its value is a key of `NATIVE_TYPES`. */
export const NATIVE_KEYWORD = 'x-remand-native';

export const NATIVE_TYPES = new Map([
  ['date', 'Date'],
  ['bigint', 'bigint'],
  ['map', 'Map<unknown, unknown>'],
  ['set', 'Set<unknown>'],
]);

/** One side of a schema as TypeScript sees it. A default outside its checks, for one, changes no type. */
export interface DeclaredType {
  readonly schema: JsonObject;
  /** JSON Schema cannot say that the whole value may be `undefined`. */
  readonly optional: boolean;
}

export function declaredType(zod: z.core.$ZodType, side: 'given' | 'parsed'): DeclaredType {
  const results = new Set<unknown>(resultPartsOf(zod).map(({ schema }) => schema));
  const isOptional = (schema: unknown): boolean => allowsUndefined(schema, side);
  const amend: Amendment = (schema, written) => {
    const { def } = schema._zod;
    if (NATIVE_TYPES.has(def.type)) written[NATIVE_KEYWORD] = def.type;
    if (isInstance(schema) && results.has(schema)) written.not = {};
    if (def.type === 'object') written.required &&= written.required.filter((key) => !isOptional(def.shape[key]));
    // Zod describes what `z.preprocess()` takes by what it should turn that into, but it takes anything.
    const takesAnything = side === 'given' && def.type === 'pipe' && def.in._zod.def.type === 'transform';
    if (takesAnything || def.type === 'file')
      for (const keyword of [...ASSERTIONS, NATIVE_KEYWORD]) delete written[keyword];
  };
  return { schema: convert(zod, side === 'given' ? 'input' : 'output', amend), optional: isOptional(zod) };
}

function allowsUndefined(schema: unknown, side: 'given' | 'parsed'): boolean {
  if (!isZodSchema(schema)) return false;
  const { def, optin, optout, values } = schema._zod;
  if (def.type === 'pipe')
    return allowsUndefined(side === 'given' && def.in._zod.def.type !== 'transform' ? def.in : def.out, side);
  if (def.type === 'catch') return allowsUndefined(def.innerType, side);
  if (def.type === 'union' && def.options.some((option) => allowsUndefined(option, side))) return true;
  if (def.type === 'void' || (['undefined', 'literal'].includes(def.type) && values?.has(undefined))) return true;
  return (side === 'given' ? optin : optout) !== undefined;
}
