import { z } from 'zod';
import { DEEPEST_SCHEMA, partsOf, type SchemaPart } from '../../schemas/declaration/zod-tree.js';
import type { JsonObject } from '../../schemas/values/json.js';
import { schemaInexpressible, schemaUnstorable, type Unstorable } from '../diagnostics/catalogue/options.js';
import { optionOf } from '../diagnostics/finding.js';
import type { ValueSchema } from './lowered.js';
import type { Reader } from './reader.js';

/** Nodes made in a loop often share a schema, which is then converted once. */
export type SchemaCache = Map<z.core.$ZodType, ValueSchema>;

/** A schema that is refused is described as allowing anything, so that nothing else is blamed for it. */
export function lowerSchema(zod: z.core.$ZodType, path: string[], reader: Reader, cache: SchemaCache): ValueSchema {
  const cached = cache.get(zod);
  if (cached) return cached;
  const at = optionOf(reader.call, ...path);
  const option = path.join('.');
  try {
    const faults = unstorableParts(zod);
    for (const { path: inner, kind } of faults) {
      reader.report(schemaUnstorable(reader.owner, option, inner, kind), { ...at, path: [...path, ...inner] });
    }
    if (faults.length === 0) {
      const schema = describe(zod);
      cache.set(zod, schema);
      return schema;
    }
  } catch (error) {
    const [reason = ''] = (error instanceof Error ? error.message : String(error)).split('\n');
    reader.report(schemaInexpressible(reader.owner, option, reason), at);
  }
  return { zod, given: {}, parsed: {} };
}

function describe(zod: z.core.$ZodType): ValueSchema {
  let given: JsonObject | undefined;
  return {
    zod,
    parsed: toJsonSchema(zod, 'output'),
    // Most schemas are outputs, whose other side is needed only to write types.
    get given() {
      given ??= toJsonSchema(zod, 'input');
      return given;
    },
  };
}

function toJsonSchema(zod: z.core.$ZodType, io: 'input' | 'output'): JsonObject {
  const schema = z.toJSONSchema(zod, {
    io,
    override({
      zodSchema: {
        _zod: { def },
      },
      jsonSchema,
    }) {
      if (def.type === 'catch') delete jsonSchema.default;
      if ((def.type === 'default' || def.type === 'prefault') && mayVary(() => def.defaultValue)) {
        delete jsonSchema.default;
        delete jsonSchema._prefault;
      }
    },
  });
  return JSON.parse(JSON.stringify(schema));
}

/** Zod hides whether a default is computed. A random one, or one that could be a time, would change the output. */
function mayVary(read: () => unknown): boolean {
  const text = JSON.stringify(read());
  return text !== JSON.stringify(read()) || /\d{4}-\d\d-\d\d|\d{10}/.test(text);
}

function unstorableParts(root: z.core.$ZodType): { path: readonly string[]; kind: Unstorable }[] {
  const faults = new Map<string, { path: readonly string[]; kind: Unstorable }>();
  for (const part of partsOf(root)) {
    const kind = unstorableKind(part);
    const key = part.path.join('.');
    if (kind && !faults.has(key)) faults.set(key, { path: kind === 'endless' ? [] : part.path, kind });
  }
  return [...faults.values()];
}

function unstorableKind({ schema, path }: SchemaPart): Unstorable | undefined {
  if (path.length >= DEEPEST_SCHEMA) return 'endless';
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
    case 'undefined':
    case 'custom':
    case 'transform':
      return def.type;
    case 'void':
      return 'undefined';
    case 'success':
      return 'transform';
    case 'pipe':
      return def.transform ? 'transform' : undefined;
    case 'literal':
      if (def.values.includes(undefined)) return 'undefined';
      return def.values.some((value) => typeof value === 'bigint') ? 'bigint' : undefined;
    default:
      return undefined;
  }
}
