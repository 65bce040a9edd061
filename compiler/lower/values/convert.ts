import { stringify } from 'safe-stable-stringify';
import { z } from 'zod';
import { isZodSchema } from '../../../schemas/declaration/zod-tree.js';
import type { JsonObject } from '../../../schemas/values/json.js';
import { DEFAULT_KEYWORD } from '../../../schemas/values/json-schema.js';

/** Changes what zod has written for one schema. What it changes is inherited by wrappers such as `.optional()`. */
export type Amendment = (schema: z.core.$ZodTypes, written: z.core.JSONSchema.BaseSchema) => void;

/** What may be typed or returned, as forms and the manifest show it. */
export function givenSchema(zod: z.core.$ZodType): JsonObject {
  return convert(zod, 'input', () => {});
}

/** One side of a schema as JSON Schema, the same on every run. A part that zod cannot describe becomes `{}`. */
export function convert(
  zod: z.core.$ZodType,
  io: 'input' | 'output',
  amend: Amendment,
  ignoredMetadata: readonly string[] = [],
): JsonObject {
  const converted = z.toJSONSchema(zod, {
    io,
    unrepresentable: 'any',
    metadata: new Metadata(ignoredMetadata),
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type === 'catch' || ('defaultValue' in def && mayVary(def))) delete jsonSchema.default;
      if (fillsIn(zodSchema)) jsonSchema[DEFAULT_KEYWORD] = true;
      // No JSON value is `undefined`: where it is allowed, the value is absent.
      if (isOnlyUndefined(zodSchema)) jsonSchema.not = {};
      amend(zodSchema, jsonSchema);
    },
  });
  return JSON.parse(JSON.stringify(converted));
}

/** Zod hides whether a default is computed. A random one, or one that could be a time, would change the output. */
export function mayVary(def: { readonly defaultValue: unknown }): boolean {
  const text = stringify(def.defaultValue) ?? '';
  return text !== stringify(def.defaultValue) || /\d{4}-\d\d-\d\d|\d{10}/.test(text);
}

/** Whether a default stands in for a value that is missing. */
function fillsIn(schema: unknown): boolean {
  if (!isZodSchema(schema)) return false;
  const { def } = schema._zod;
  if (def.type === 'default' || def.type === 'prefault') return true;
  return def.type === 'pipe' ? fillsIn(def.in) : 'innerType' in def && fillsIn(def.innerType);
}

function isOnlyUndefined({ _zod: { def } }: z.core.$ZodTypes): boolean {
  if (def.type === 'literal') return def.values.every((value) => value === undefined);
  return def.type === 'undefined' || def.type === 'void';
}

/** What the author has added with `.meta()`, for one conversion. */
class Metadata extends z.core.$ZodRegistry<z.core.GlobalMeta> {
  readonly #ignored: readonly string[];
  readonly #ownersOfIds = new Map<unknown, z.core.$ZodType>();

  constructor(ignored: readonly string[]) {
    super();
    this.#ignored = ignored;
  }

  override get(schema: z.core.$ZodType): z.core.GlobalMeta | undefined {
    const metadata = z.globalRegistry.get(schema);
    if (!metadata) return undefined;
    // Two libraries may use one id, which zod refuses. The first keeps it.
    if (!this.#ownersOfIds.has(metadata.id)) this.#ownersOfIds.set(metadata.id, schema);
    const isKept = (key: string): boolean =>
      key === 'id' ? this.#ownersOfIds.get(metadata.id) === schema : !this.#ignored.includes(key);
    return Object.fromEntries(Object.entries(metadata).filter(([key]) => isKept(key)));
  }
}
