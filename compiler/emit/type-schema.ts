import type { JSONSchema } from 'json-schema-to-typescript';
import { isJsonObject, type Json, type JsonObject } from '../../schemas/values/json.js';
import { branchesOf, choicesOf } from '../../schemas/values/json-schema.js';
import { NATIVE_KEYWORD, NATIVE_TYPES } from './declared-type.js';

/** The name of the type that a `$ref` stands for. */
type NameOf = (reference: string) => string;

/**
 * Rewrites zod's JSON Schema into the few draft 7 forms that json-schema-to-typescript gets right. Titles, bounds
 * and the author's own metadata are left behind: they would rename types, multiply tuples or be pasted in as code.
 */
export function typeSchemaOf(schema: Json | undefined, nameOf: NameOf): JSONSchema {
  if (!isJsonObject(schema)) return { tsType: schema === false ? 'never' : 'unknown' };
  const { description } = schema;
  const type = shapeOf(schema, nameOf);
  return typeof description === 'string' ? { ...type, description: commentText(description) } : type;
}

/** Text that cannot end the comment that it stands in. */
export function commentText(text: string): string {
  return text.replaceAll('*/', '*\\/').replace(/\r\n?|[\u2028\u2029]/g, '\n');
}

function shapeOf(schema: JsonObject, nameOf: NameOf): JSONSchema {
  const each = (parts: readonly Json[]): JSONSchema[] => parts.map((part) => typeSchemaOf(part, nameOf));
  const { $ref, type, allOf } = schema;
  const anyOf = branchesOf(schema);
  const values = choicesOf(schema);
  const native = NATIVE_TYPES.get(String(schema[NATIVE_KEYWORD]));
  if (native) return { tsType: native };
  if (typeof $ref === 'string') return { tsType: nameOf($ref) };
  if (values)
    return values.length > 0
      ? { anyOf: values.map((value) => ({ tsType: JSON.stringify(value) })) }
      : { tsType: 'never' };
  if (anyOf) return anyOf.length > 0 ? { anyOf: each(anyOf) } : { tsType: 'never' };
  if (Array.isArray(allOf)) return { allOf: each(allOf) };
  if (Array.isArray(type)) return { anyOf: type.map((one) => shapeOf({ ...schema, type: one }, nameOf)) };
  switch (type) {
    case 'object':
      return objectOf(schema, nameOf);
    case 'array':
      return arrayOf(schema, nameOf);
    case 'integer':
      return { type: 'number' };
    case 'string':
    case 'number':
    case 'boolean':
    case 'null':
      return { type };
    default:
      return { tsType: 'not' in schema ? 'never' : 'unknown' };
  }
}

function arrayOf({ prefixItems, items, minItems }: JsonObject, nameOf: NameOf): JSONSchema {
  if (!Array.isArray(prefixItems)) return { type: 'array', items: typeSchemaOf(items, nameOf) };
  const rest = isJsonObject(items) ? typeSchemaOf(items, nameOf) : undefined;
  if (prefixItems.length === 0) return rest ? { type: 'array', items: rest } : { tsType: '[]' };
  return {
    type: 'array',
    items: prefixItems.map((item) => typeSchemaOf(item, nameOf)),
    minItems: Math.min(prefixItems.length, typeof minItems === 'number' ? minItems : prefixItems.length),
    additionalItems: rest ?? false,
  };
}

function objectOf(schema: JsonObject, nameOf: NameOf): JSONSchema {
  const { properties, propertyNames, additionalProperties = 'patternProperties' in schema } = schema;
  // A record whose keys are listed is an object with those keys.
  const keys = choicesOf(propertyNames)?.map((key): [string, Json] => [String(key), additionalProperties]);
  const fields = keys ?? Object.entries(isJsonObject(properties) ? properties : {});
  const named: JSONSchema = {
    type: 'object',
    properties: Object.fromEntries(fields.map(([key, field]) => [key, typeSchemaOf(field, nameOf)])),
    required: Array.isArray(schema.required) ? schema.required.map(String) : [],
    additionalProperties: false,
  };
  if (keys || additionalProperties === false) return fields.length > 0 ? named : { tsType: 'Record<string, never>' };
  const others: JSONSchema = { type: 'object', additionalProperties: typeSchemaOf(additionalProperties, nameOf) };
  return fields.length > 0 ? { allOf: [named, others] } : others;
}
