import type { z } from 'zod';
import { partsOf } from '../../../schemas/declaration/zod-tree.js';
import { schemaInexpressible, schemaMixed, schemaUnstorable } from '../../diagnostics/catalogue/options.js';
import { optionOf } from '../../diagnostics/problem.js';
import type { CallReader } from '../call-reader.js';
import type { ValueSchema } from '../lowered.js';
import { givenSchema } from './convert.js';
import { mayBeAbsent, parsedSchemas } from './parsed-schema.js';
import { foreignPart, unstorableParts } from './unstorable.js';

/** Nodes made in a loop often share a schema, which is then converted once. */
export type SchemaCache = Map<z.core.$ZodType, ValueSchema>;

/** A schema that is refused is described as allowing anything, so that nothing else is blamed for it. */
export function lowerSchema(zod: z.core.$ZodType, path: string[], reader: CallReader, cache: SchemaCache): ValueSchema {
  const cached = cache.get(zod);
  if (cached) return cached;
  const at = optionOf(reader.call, ...path);
  const option = path.join('.');
  try {
    const foreign = foreignPart(zod);
    if (foreign) {
      const message = schemaMixed(reader.owner, option, foreign.path, foreign.value);
      reader.report(message, { ...at, path: [...path, ...foreign.path] });
      return anyValue(zod);
    }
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
  return anyValue(zod);
}

function describe(zod: z.core.$ZodType): ValueSchema {
  // Most schemas are outputs, whose other side is not needed. Only what goes into a pipe could fail to convert later.
  let given = partsOf(zod).some(({ schema }) => schema._zod.def.type === 'pipe') ? givenSchema(zod) : undefined;
  return {
    zod,
    ...parsedSchemas(zod),
    optional: mayBeAbsent(zod),
    get given() {
      given ??= givenSchema(zod);
      return given;
    },
  };
}

export function anyValue(zod: z.core.$ZodType): ValueSchema {
  return { zod, given: {}, parsed: {}, readable: {}, optional: true };
}
