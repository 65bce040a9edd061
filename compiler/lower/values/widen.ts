import { child, isJsonObject, type Json, type JsonObject } from '../../../schemas/values/json.js';
import { DEFAULT_KEYWORD, resolveReference, subschemasOf } from '../../../schemas/values/json-schema.js';

/** A mark: the value has its TypeScript type, but need not pass the checks, here or in any part of it. */
export const UNCHECKED = 'x-remand-unchecked';
/** A mark: values that parsing can give although the schema may refuse them. */
export const FALLBACKS = 'x-remand-fallbacks';

/** The keywords that say more of a value than a TypeScript type does. */
const CHECKS = [
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'pattern', 'format', 'contentEncoding'],
  ...['minItems', 'maxItems', 'uniqueItems', 'minProperties', 'maxProperties'],
];

/** Every keyword by which a schema can refuse a value. */
export const ASSERTIONS = [
  ...CHECKS,
  ...['type', 'const', 'enum', '$ref', 'anyOf', 'oneOf', 'allOf', 'not', 'if', 'then', 'else'],
  ...['properties', 'required', 'additionalProperties', 'patternProperties', 'propertyNames', 'dependentRequired'],
  ...['items', 'prefixItems', 'contains'],
];

/** Rewrites a marked document, in place, into one that allows every value that parsing can give. */
export function widen(root: JsonObject): void {
  for (const schema of everySchemaIn(root)) {
    const fallbacks = schema[FALLBACKS];
    if (Array.isArray(fallbacks)) addBranches(schema, fallbacks.map(schemaOfValue));
    delete schema[FALLBACKS];
  }
  const schemas = everySchemaIn(root);
  for (const schema of reachableFrom(
    root,
    schemas.filter((each) => each[UNCHECKED]),
  ))
    dropChecks(schema);
  for (const schema of schemas) {
    delete schema[UNCHECKED];
    // Zod picks a branch by the value that goes in. What comes out may fit several.
    if (schema.oneOf) rename(schema, 'oneOf', 'anyOf');
    if (Array.isArray(schema.allOf)) poolSides(root, schema, schema.allOf.filter(isJsonObject));
  }
}

export function everySchemaIn(root: JsonObject): JsonObject[] {
  const schemas = [root];
  for (const schema of schemas) for (const inner of subschemasOf(schema)) schemas.push(inner);
  return schemas;
}

/** The schemas of these values and of all their parts, through references too. */
function reachableFrom(root: JsonObject, starts: readonly JsonObject[]): Set<JsonObject> {
  const reached = new Set(starts);
  for (const schema of reached) {
    const { $defs: _, ...own } = schema;
    const target = typeof own.$ref === 'string' && resolveReference(root, own.$ref);
    for (const inner of [...subschemasOf(own), target]) if (isJsonObject(inner)) reached.add(inner);
  }
  return reached;
}

function dropChecks(schema: JsonObject): void {
  for (const keyword of CHECKS) if (!(schema.prefixItems && keyword === 'minItems')) delete schema[keyword];
  if (schema.type === 'integer') schema.type = 'number';
  // TypeScript lets an object have more keys than its type names.
  if (schema.additionalProperties === false) delete schema.additionalProperties;
}

/** Zod merges the results of an intersection's sides, so one side can add a key, or a default, that the other refuses. */
function poolSides(root: JsonObject, intersection: JsonObject, sides: readonly JsonObject[]): void {
  const parts = sides.map((side) => [...reachableFrom(root, [side])]);
  for (const part of parts.flat()) if (part.additionalProperties === false) delete part.additionalProperties;
  const defaulted = parts.map((own) => new Set(own.flatMap(defaultedKeys)));
  for (const [side, own] of parts.entries()) {
    const filled = defaulted.flatMap((keys, other) => (other === side ? [] : [...keys]));
    for (const part of own) for (const key of filled) allowAnything(part, key);
  }
  if (sides.some((side) => side[DEFAULT_KEYWORD])) rename(intersection, 'allOf', 'anyOf');
}

function defaultedKeys({ properties }: JsonObject): string[] {
  const entries = isJsonObject(properties) ? Object.entries(properties) : [];
  return entries.flatMap(([key, property]) => (child(property, DEFAULT_KEYWORD) ? key : []));
}

/** A side that requires the key has checked the value that both sides give. */
function allowAnything(schema: JsonObject, key: string): void {
  const { properties = {}, required, additionalProperties } = schema;
  if (!isJsonObject(properties) || (Array.isArray(required) && required.includes(key))) return;
  if (Object.hasOwn(properties, key) || additionalProperties) schema.properties = { ...properties, [key]: {} };
}

function rename(schema: JsonObject, from: string, to: string): void {
  schema[to] = schema[from] ?? [];
  delete schema[from];
}

/** Annotations stay where they are, and the assertions become the first branch. */
function addBranches(schema: JsonObject, branches: readonly JsonObject[]): void {
  const assertions = Object.entries(schema).filter(([keyword]) => ASSERTIONS.includes(keyword));
  if (assertions.length === 0) return;
  for (const [keyword] of assertions) delete schema[keyword];
  schema.anyOf = [Object.fromEntries(assertions), ...branches];
}

/** Spelt out part by part, so that a condition can read into it. */
function schemaOfValue(value: Json): JsonObject {
  if (Array.isArray(value)) {
    const items: JsonObject = value.length > 0 ? { prefixItems: value.map(schemaOfValue), minItems: value.length } : {};
    return { type: 'array', ...items, maxItems: value.length };
  }
  if (!isJsonObject(value)) return { type: value === null ? 'null' : typeof value, const: value };
  const properties = Object.fromEntries(Object.entries(value).map(([key, part]) => [key, schemaOfValue(part)]));
  return { type: 'object', properties, required: Object.keys(value), additionalProperties: false };
}
