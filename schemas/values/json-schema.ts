import { child, isJsonObject, type Json, type JsonObject, same } from './json.js';

// The one reader of JSON Schema, for the draft 2020-12 that zod writes. `readSchema` resolves references, unions and
// intersections into a flat list of variants, each of one JSON type. Where a schema is too subtle to read, the reader
// allows more values than the schema does, never fewer.

export const JSON_TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'object', 'array'] as const;
export type JsonType = (typeof JSON_TYPES)[number];

/** True on a value that parsing fills in when it is missing, even if `default` is left out because it varies. */
export const DEFAULT_KEYWORD = 'x-remand-default';

/** True at the top of a stored value's schema if parsing can give no value at all, which JSON Schema cannot say. */
export const OPTIONAL_KEYWORD = 'x-remand-optional';

/** On an object, the keys that must be given, but are not `required` since a transform could make nothing of them. */
export const GIVEN_KEYWORD = 'x-remand-given';

/** A schema with the document in which its references are looked up. */
interface Located<Schema = Json> {
  readonly schema: Schema;
  readonly root: Json;
}

/** A property of an object, or an item of a list. */
export interface Member {
  readonly schema: SchemaReader;
  readonly required: boolean;
}

/** Without a schema, any value is allowed. */
export function readSchema(schema: Json = true): SchemaReader {
  return new SchemaReader([{ schema, root: schema }]);
}

/** What a document says of the value at one place. It reads lazily, so a recursive schema is safe to hold. */
export class SchemaReader {
  /** All of these hold. */
  readonly #parts: readonly Located[];
  #variants: Variant[] | undefined;

  constructor(parts: readonly Located[]) {
    this.#parts = parts;
  }

  /** A value fits at least one of these. Empty if no value is allowed. */
  get variants(): readonly Variant[] {
    this.#variants ??= combine(this.#parts.map((part) => expand(part, []))).flatMap(variantsOf);
    return this.#variants;
  }

  get nullable(): boolean {
    return this.variants.some(({ type, isUnknown }) => type === 'null' && !isUnknown);
  }

  /** Whether the schema leaves even the type of the value open, as `{}` does. */
  get isUnknown(): boolean {
    return this.variants.some(({ isUnknown }) => isUnknown);
  }

  /** Every allowed value, if each variant is `null` or lists its values. */
  get choices(): Json[] | undefined {
    const lists = this.variants.map(({ type, choices }) => (type === 'null' ? [null] : choices));
    return lists.every((list) => list !== undefined) ? [...new Set(lists.flat())] : undefined;
  }

  /** An annotation such as `description` or `default`: written here, or else on the one variant that is not `null`. */
  keyword(name: string): Json | undefined {
    const holder = this.#parts.flatMap((part) => referenced(part)).find((schema) => Object.hasOwn(schema, name));
    if (holder) return holder[name];
    const others = this.variants.filter(({ type }) => type !== 'null');
    return others.length === 1 ? others[0]?.keyword(name) : undefined;
  }

  /** What can stand under a key or an index, in each variant that has one. */
  members(key: string): Member[] {
    return this.variants.flatMap((variant) => variant.member(key) ?? []);
  }
}

const UNKNOWN = readSchema();

/** One branch of a schema, with one type and no union or reference left at its top. */
export class Variant {
  readonly type: JsonType;
  /** The values of an enum or a literal that have this type. */
  readonly choices: Json[] | undefined;
  /** The schema names no type. There is then a variant for each type, and members are unknown too. */
  readonly isUnknown: boolean;
  readonly #parts: readonly Located<JsonObject>[];

  constructor(type: JsonType, choices: Json[] | undefined, isUnknown: boolean, parts: readonly Located<JsonObject>[]) {
    this.type = type;
    this.choices = choices;
    this.isUnknown = isUnknown;
    this.#parts = parts;
  }

  /** Whether two variants were read from the same place, as they are again and again in a recursive schema. */
  equals(other: Variant): boolean {
    const isShared = ({ schema }: Located, index: number): boolean => schema === other.#parts[index]?.schema;
    return this.type === other.type && this.#parts.length === other.#parts.length && this.#parts.every(isShared);
  }

  /** The outermost value of a keyword, such as `minimum` or `format`. */
  keyword(name: string): Json | undefined {
    return this.#parts.find(({ schema }) => Object.hasOwn(schema, name))?.schema[name];
  }

  /** Every value of a keyword. All of them hold. */
  keywords(name: string): Json[] {
    return this.#parts.map(({ schema }) => child(schema, name)).filter((value) => value !== undefined);
  }

  /** Whether the value has this type and is one of the choices. Bounds, patterns and members are not looked at. */
  admits(value: Json): boolean {
    return hasType(value, this.type) && (this.choices?.some((choice) => same(choice, value)) ?? true);
  }

  /** The named properties of an object, in order. The listed keys of a record count as named. */
  get properties(): Map<string, Member> {
    const properties = new Map<string, Member>();
    for (const name of this.type === 'object' ? this.#parts.flatMap(namesOf) : []) {
      const member = this.member(name);
      if (member) properties.set(name, member);
    }
    return properties;
  }

  /** How many items of a list have a schema of their own, as those of a tuple do. */
  get tupleLength(): number {
    return Math.max(0, ...this.#parts.map(({ schema }) => listAt(schema, 'prefixItems').length));
  }

  /** The schema of a list's further items, or of an object's further properties, if it describes any. */
  get rest(): SchemaReader | undefined {
    if (this.type !== 'array' && this.type !== 'object') return undefined;
    if (this.isUnknown) return UNKNOWN;
    if (this.type === 'array') return this.#inner(({ items }) => items);
    return this.#inner((schema) => (schema.patternProperties ? true : schema.additionalProperties));
  }

  member(key: string): Member | undefined {
    const isItem = this.type === 'array' && /^\d+$/.test(key);
    if (!isItem && this.type !== 'object') return undefined;
    // Zod pools the keys of intersected objects, so a side that names a key overrules one that does not.
    const schema = this.#inner((part) => child(isItem ? part.prefixItems : part.properties, key)) ?? this.rest;
    const required = this.#parts.some(({ schema: part }) =>
      isItem
        ? typeof part.minItems === 'number' && Number(key) < part.minItems
        : listAt(part, 'required').includes(key),
    );
    return schema && { schema, required };
  }

  #inner(pick: (schema: JsonObject) => Json | undefined): SchemaReader | undefined {
    const parts = this.#parts.flatMap(({ schema, root }) => {
      const inner = pick(schema);
      return inner === undefined || inner === false ? [] : { schema: inner, root };
    });
    return parts.length > 0 ? new SchemaReader(parts) : undefined;
  }
}

/** The schema that a `$ref` names. One that leads nowhere allows any value. */
export function resolveReference(root: Json, reference: string): Json {
  const keys = reference.split('/').slice(1);
  const found = keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')).reduce(child, root);
  // Zod 4.3 does not escape the slashes in an id.
  return found ?? child(child(root, '$defs'), keys.slice(1).join('/')) ?? true;
}

/** The values of a schema's own `const` or `enum`. */
export function choicesOf(schema: Json | undefined): Json[] | undefined {
  const [only, listed] = [child(schema, 'const'), child(schema, 'enum')];
  if (only !== undefined) return [only];
  return Array.isArray(listed) ? listed : undefined;
}

/** The branches of a schema's own `anyOf` or `oneOf`. */
export function branchesOf(schema: Json | undefined): Json[] | undefined {
  const branches = child(schema, 'anyOf') ?? child(schema, 'oneOf');
  return Array.isArray(branches) ? branches : undefined;
}

/** The schemas written directly inside one, its definitions included. References are not followed. */
export function subschemasOf(schema: JsonObject): JsonObject[] {
  return [
    ...['items', 'additionalProperties', 'propertyNames'].map((name) => schema[name]),
    ...['anyOf', 'oneOf', 'allOf', 'prefixItems'].flatMap((name) => listAt(schema, name)),
    ...['properties', 'patternProperties', '$defs'].flatMap((name) => {
      const named = schema[name];
      return isJsonObject(named) ? Object.values(named) : [];
    }),
  ].filter(isJsonObject);
}

/** Schemas that all hold of one value. */
type Conjunction = readonly Located<JsonObject>[];

/** `open` holds the schemas being expanded. One that is its own branch adds no value to its other branches. */
function expand({ schema, root: outer }: Located, open: readonly Json[]): Conjunction[] {
  if (schema === false || open.includes(schema)) return [];
  if (!isJsonObject(schema)) return [[]];
  if (same(schema.not, {})) return [];
  const root = rootOf(schema, outer);
  const within = (inner: Json): Conjunction[] => expand({ schema: inner, root }, [...open, schema]);
  const branches = branchesOf(schema);
  return combine([
    [[{ schema, root }]],
    ...(typeof schema.$ref === 'string' ? [within(resolveReference(root, schema.$ref))] : []),
    ...(branches ? [branches.flatMap(within)] : []),
    ...listAt(schema, 'allOf').map(within),
  ]);
}

/** A document that is embedded in another keeps its `$schema`, and its references are still its own. */
function rootOf(schema: JsonObject, outer: Json): Json {
  return schema.$schema === undefined ? outer : schema;
}

/** Every way to pick one branch from each list. */
function combine(lists: readonly Conjunction[][]): Conjunction[] {
  return lists.reduce((picked, list) => picked.flatMap((left) => list.map((right) => [...left, ...right])), [[]]);
}

function variantsOf(parts: Conjunction): Variant[] {
  const typeLists = parts.flatMap(({ schema }) => (schema.type === undefined ? [] : [[schema.type].flat()]));
  const [first, ...others] = parts.map(({ schema }) => choicesOf(schema)).filter((list) => list !== undefined);
  const choices = first?.filter((choice) => others.every((list) => list.some((other) => same(choice, other))));
  const allows = (type: JsonType): boolean =>
    typeLists.every((list) => list.includes(type) || (type === 'integer' && list.includes('number')));
  const types = JSON_TYPES.filter((type) => allows(type) && !(type === 'integer' && allows('number')));
  const order = typeLists[0] ?? [];
  return types
    .toSorted((left, right) => order.indexOf(left) - order.indexOf(right))
    .flatMap((type) => {
      const own = choices?.filter((choice) => hasType(choice, type));
      return own?.length === 0 ? [] : new Variant(type, own, typeLists.length === 0 && !choices, parts);
    });
}

/** A schema, then the one that its `$ref` names, and so on. */
function referenced({ schema, root }: Located): JsonObject[] {
  const chain = new Set([schema].filter(isJsonObject));
  let document = root;
  for (const link of chain) {
    document = rootOf(link, document);
    const next = typeof link.$ref === 'string' && resolveReference(document, link.$ref);
    if (isJsonObject(next)) chain.add(next);
  }
  return [...chain];
}

function namesOf({ schema: { properties, propertyNames }, root }: Located<JsonObject>): string[] {
  if (isJsonObject(properties)) return Object.keys(properties);
  const keys = propertyNames === undefined ? [] : new SchemaReader([{ schema: propertyNames, root }]).choices;
  return keys?.map(String) ?? [];
}

function hasType(value: Json, type: JsonType): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

function listAt(schema: JsonObject, keyword: string): Json[] {
  const list = schema[keyword];
  return Array.isArray(list) ? list : [];
}
