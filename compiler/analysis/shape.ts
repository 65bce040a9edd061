import type { Scalar } from '../../schemas/manifest/condition.js';
import { child, isJsonObject, type Json, type JsonObject } from '../../schemas/values/json.js';
import type { SourceSchema } from './model.js';

/** What a schema allows at one path. Where the schema is too subtle to read, the shape allows more, never less. */
export interface Shape {
  /** The alternatives, none of them a union or a reference. Empty when the path is not in the schema. */
  options: readonly JsonObject[];
  optional: boolean;
}

const TYPES = ['string', 'number', 'boolean', 'null', 'object', 'array'];

export function shapeAt(value: SourceSchema | undefined, path: readonly string[]): Shape {
  if (value === undefined) return { options: [], optional: true };
  let root = value.schema;
  let shape = flatten(root, [root], value.optional);
  for (const key of path) {
    const members = shape.options.map((option) => memberOf(option, key));
    const schemas = members.flatMap(({ schemas }) => schemas);
    // A schema with an `$id`, such as a form inside an approval's output, is the root of its own references.
    root = schemas.filter(isJsonObject).find(({ $id }) => $id !== undefined) ?? root;
    shape = flatten(root, schemas, shape.optional || members.some(({ required }) => !required));
  }
  return shape;
}

/** The names that can follow this shape in a path. */
export function fieldsOf({ options }: Shape): string[] {
  return [...new Set(options.flatMap(({ properties }) => (isJsonObject(properties) ? Object.keys(properties) : [])))];
}

/** The values of an enum or a literal. */
export function literalsOf(option: JsonObject): Json[] | undefined {
  if (option.const !== undefined) return [option.const];
  return Array.isArray(option.enum) ? option.enum : undefined;
}

export function hasType(option: JsonObject, value: Scalar): boolean {
  const literals = literalsOf(option);
  if (literals) return literals.includes(value);
  if (option.type === 'integer') return Number.isInteger(value);
  return option.type === (value === null ? 'null' : typeof value);
}

function flatten(root: JsonObject, schemas: Json[], optional: boolean): Shape {
  const options: JsonObject[] = [];
  let untyped = false;
  // A set visits what is added while it is read, and a recursive schema only once.
  const pending = new Set(schemas);
  for (const schema of pending) {
    if (schema === false) continue;
    const known = isJsonObject(schema) ? schema : {};
    const parts = [known.anyOf, known.oneOf, known.allOf].flatMap((list) => (Array.isArray(list) ? list : []));
    if (typeof known.$ref === 'string') parts.push(resolve(root, known.$ref));
    for (const part of parts) pending.add(part);
    if (parts.length > 0) continue;
    if (known.type !== undefined) options.push(...[known.type].flat().map((type) => ({ ...known, type })));
    else if (literalsOf(known)) options.push(known);
    else untyped = true;
  }
  if (untyped) options.push(...TYPES.map((type) => ({ type, additionalProperties: true, items: true })));
  return { options, optional: optional || untyped || options.length === 0 };
}

function resolve(root: JsonObject, reference: string): Json {
  const keys = reference.split('/').slice(1);
  return keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')).reduce(child, root) ?? true;
}

function memberOf(option: JsonObject, key: string): { schemas: Json[]; required: boolean } {
  if (option.type === 'object') {
    const schema = child(option.properties, key) ?? (option.patternProperties ? true : option.additionalProperties);
    const required = Array.isArray(option.required) && option.required.includes(key);
    return schema === undefined ? { schemas: [], required: false } : { schemas: [schema], required };
  }
  if (option.type === 'array' && /^\d+$/.test(key)) {
    const { items, prefixItems, additionalItems, minItems } = option;
    const [head, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items];
    const schema = child(head, key) ?? rest;
    const required = typeof minItems === 'number' && Number(key) < minItems;
    return schema === undefined ? { schemas: [], required: false } : { schemas: [schema], required };
  }
  return { schemas: [], required: false };
}
