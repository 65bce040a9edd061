import { z } from 'zod';
import { innerSchemas, isZodSchema, partsOf } from '../../../schemas/declaration/zod-tree.js';
import { OPAQUE_KEYWORD } from '../../../schemas/solver/model.js';
import { ARTIFACT_KEYWORD } from '../../../schemas/values/artifact.js';
import { type JsonObject, same } from '../../../schemas/values/json.js';
import { DEFAULT_KEYWORD, GIVEN_KEYWORD, OPTIONAL_KEYWORD, readSchema } from '../../../schemas/values/json-schema.js';
import type { ValueSchema } from '../lowered.js';
import { type Amendment, convert, mayVary } from './convert.js';
import { isInstance } from './unstorable.js';
import { ASSERTIONS, everySchemaIn, FALLBACKS, UNCHECKED, widen } from './widen.js';

// Proofs rest on the output side of a schema, and stored values are held against it, so it must be true of every value
// that parsing can give. Zod's own is not: a default, a `.catch()` and an `.overwrite()` all get round the checks that
// it lists. This file marks such places while zod converts, and widen.ts then rewrites them in the finished document.

export function parsedSchemas(zod: z.core.$ZodType): Pick<ValueSchema, 'parsed' | 'readable'> {
  // What `.meta()` claims about a value is checked by nothing.
  const readable = convert(zod, 'output', mark, ASSERTIONS);
  widen(readable);
  const isOpaque = everySchemaIn(readable).some((schema) => schema[OPAQUE_KEYWORD]);
  const parsed: JsonObject = isOpaque ? structuredClone(readable) : { ...readable };
  if (isOpaque) for (const schema of everySchemaIn(parsed)) delete schema[OPAQUE_KEYWORD];
  if (mayBeAbsent(zod) && !readSchema(parsed).isUnknown) parsed[OPTIONAL_KEYWORD] = true;
  return { parsed, readable };
}

const mark: Amendment = (schema, written) => {
  const { def } = schema._zod;
  const isRequired = (part: unknown): boolean => !mayBeAbsent(part);
  if (escapesChecks(schema)) written[UNCHECKED] = true;
  if (def.type === 'catch') written[DEFAULT_KEYWORD] = true;
  switch (def.type) {
    case 'default':
    case 'catch': {
      const fallback = fallbackOf(def);
      if (!fallback) written[UNCHECKED] = true;
      else if (fallback.value !== undefined && !isSurelyResult(def.innerType, fallback.value)) {
        written[FALLBACKS] = [written[FALLBACKS] ?? [], [fallback.value]].flat();
      }
      break;
    }
    case 'transform':
    case 'custom':
      if (isInstance(schema)) written.not = {};
      else written[OPAQUE_KEYWORD] = true;
      break;
    case 'pipe':
      // A file that goes into a transform may come out anywhere in its result.
      if (hasArtifact(def.in) && !hasArtifact(def.out)) written[ARTIFACT_KEYWORD] = true;
      break;
    case 'object': {
      const given = written.required?.filter((key) => !isRequired(def.shape[key]) && mustBeGiven(def.shape[key]));
      if (given?.length) written[GIVEN_KEYWORD] = given;
      written.required &&= written.required.filter((key) => isRequired(def.shape[key]));
      break;
    }
    case 'record':
      if (!isRequired(def.valueType)) delete written.required;
      if (def.mode === 'loose') {
        // A key that the key schema refuses is kept, with any value.
        delete written.propertyNames;
        delete written.patternProperties;
        written.additionalProperties = {};
      }
      break;
  }
};

/** Whether parsing can give `undefined`, which is stored as no value at all. */
export function mayBeAbsent(schema: unknown, seen = new Set<unknown>()): boolean {
  if (!isZodSchema(schema) || seen.has(schema)) return false;
  seen.add(schema);
  const { def, optout } = schema._zod;
  if (optout === 'optional') return true;
  switch (def.type) {
    case 'any':
    case 'unknown':
    case 'transform':
    case 'undefined':
    case 'void':
      return true;
    case 'custom':
      return !isInstance(schema);
    case 'literal':
      return def.values.includes(undefined);
    case 'default':
    case 'nonoptional':
    case 'success':
      return false;
    case 'pipe':
      return mayBeAbsent(def.out, seen);
    case 'intersection':
      return [def.left, def.right].every((side) => mayBeAbsent(side, new Set(seen)));
    case 'catch': {
      const fallback = fallbackOf(def);
      return (fallback !== undefined && fallback.value === undefined) || mayBeAbsent(def.innerType, seen);
    }
    default:
      return innerSchemas(schema).some(([key, inner]) => key === undefined && mayBeAbsent(inner, seen));
  }
}

function mustBeGiven(field: z.core.$ZodType | undefined): boolean {
  return field !== undefined && field._zod.optin === undefined && !['any', 'unknown'].includes(field._zod.def.type);
}

/** The value of a default or a `.catch()`, unless it is computed. */
function fallbackOf(def: z.core.$ZodDefaultDef | z.core.$ZodCatchDef): { value: unknown } | undefined {
  if (def.type === 'default') return mayVary(def) ? undefined : { value: def.defaultValue };
  // Zod marks the function that it wraps around a constant.
  return '~constantCatch' in def.catchValue ? { value: Reflect.apply(def.catchValue, undefined, []) } : undefined;
}

/** False if finding out could throw, as an intersection can, or run the author's code, which may read the clock. */
function isSurelyResult(schema: z.core.$ZodType, value: unknown): boolean {
  const isRisky = partsOf(schema).some(({ schema: part }) => {
    const { type, checks = [] } = part._zod.def;
    return ['pipe', 'transform', 'custom', 'catch', 'intersection'].includes(type) || checks.some(isAuthorsCheck);
  });
  if (isRisky) return false;
  const { success, data } = z.safeParse(schema, value);
  return success && same(data, value);
}

function isAuthorsCheck({ _zod: { def } }: z.core.$ZodCheck<never>): boolean {
  return def.check === 'custom' || def.check === 'property';
}

/** Whether a result can break a check as JSON Schema states it. */
function escapesChecks(schema: z.core.$ZodTypes): boolean {
  const { def, traits } = schema._zod;
  // A format such as `z.email()` is its own first check.
  const checks = [...(traits.has('$ZodCheck') ? [def] : []), ...(def.checks ?? []).map((check) => check._zod.def)];
  // JSON Schema has no flags for a pattern.
  if (
    checks.some((check) => 'pattern' in check && check.pattern instanceof RegExp && /[ims]/.test(check.pattern.flags))
  )
    return true;
  const overwrites = checks.map((check) => 'check' in check && check.check === 'overwrite');
  if (!overwrites.includes(true)) return false;
  const comesFirst = !overwrites.slice(0, overwrites.lastIndexOf(true)).includes(false);
  return !(comesFirst && (def.type === 'string' || def.type === 'number'));
}

function hasArtifact(schema: z.core.$ZodType): boolean {
  return partsOf(schema).some(({ schema: part }) => z.globalRegistry.get(part)?.[ARTIFACT_KEYWORD]);
}
