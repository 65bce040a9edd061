import type { Json } from '../../schemas/values/json.js';
import {
  DEFAULT_KEYWORD,
  type JsonType,
  readSchema,
  type SchemaReader,
  type Variant,
} from '../../schemas/values/json-schema.js';
import { parseJsonText, parseNumberText } from '../../schemas/values/json-text.js';

/** One thing to ask a person for. */
export interface Field {
  name: string;
  required: boolean;
  /** The JSON type of its `variants`, if they have only one. */
  type: JsonType | undefined;
  /** Every value that it may have apart from null, if the schema lists them. */
  choices: Json[] | undefined;
  description: string | undefined;
  /** Its default, if the schema shows it. */
  fallback: Json | undefined;
  /** It has a default that is only known once the answer is parsed, such as a random id or the time. */
  hasComputedDefault: boolean;
  nullable: boolean;
  /** The empty string is a branch of its own, as in `z.url().or(z.literal(''))`. */
  takesEmpty: boolean;
  /** What it may be, apart from null and such an empty string. */
  variants: readonly Variant[];
  schema: SchemaReader;
}

/** The properties of an object's JSON Schema, or nothing if the schema is of another kind. */
export function fieldsOf(schema: Json | undefined): Field[] | undefined {
  return membersOf(fieldOf('', schema, true));
}

export function fieldOf(name: string, schema: Json | undefined, required: boolean): Field {
  return readField(name, readSchema(schema), required);
}

/** Nothing unless the field is one kind of object, with named properties. */
export function membersOf({ variants: [only, ...others] }: Field): Field[] | undefined {
  if (only?.type !== 'object' || others.length > 0) return undefined;
  const { properties } = only;
  if (properties.size === 0 && only.rest) return undefined;
  return [...properties].map(([name, { schema, required }]) => readField(name, schema, required));
}

/** Nothing unless the field is one kind of list, whose items are all alike. */
export function elementOf({ name, variants: [only, ...others] }: Field): Field | undefined {
  const item = only?.type === 'array' && others.length === 0 && only.tupleLength === 0 ? only.rest : undefined;
  return item && readField(name, item, true);
}

function readField(name: string, schema: SchemaReader, required: boolean): Field {
  const listed = schema.choices?.filter((choice) => choice !== null);
  const choices = listed?.length ? listed : undefined;
  const isEmptyString = ({ choices: own }: Variant): boolean => !choices && own?.length === 1 && own[0] === '';
  const variants = schema.variants.filter((variant) => variant.type !== 'null' && !isEmptyString(variant));
  const [type, ...otherTypes] = new Set(variants.map((variant) => variant.type));
  const [description, fallback] = [schema.keyword('description'), schema.keyword('default')];
  return {
    name,
    required,
    type: otherTypes.length === 0 ? type : undefined,
    choices,
    description: typeof description === 'string' ? description : undefined,
    fallback,
    hasComputedDefault: fallback === undefined && schema.keyword(DEFAULT_KEYWORD) === true,
    nullable: schema.nullable,
    takesEmpty: schema.variants.some(isEmptyString),
    variants,
    schema,
  };
}

/** What to type, in a word or two. */
export function kindOf({ type, choices }: Field): string {
  return choices?.map((choice) => JSON.stringify(choice)).join(' | ') ?? type ?? 'JSON';
}

/** The least that a person must give, with blanks that are not JSON: pasted as it is, it answers nothing. */
export function templateOf(
  schema: Json | undefined,
  fields = fieldsOf(schema)?.filter(({ required }) => required),
): string {
  if (!fields) return `<${kindOf(fieldOf('value', schema, true))}>`;
  return `{${fields.map((field) => `${JSON.stringify(field.name)}: <${kindOf(field)}>`).join(', ')}}`;
}

/**
 * The value of what was typed for a field. Text needs no quotes, and what is not JSON is passed on as text for the
 * schema to judge. Throws a `RoundedNumberError`, whose path starts with `path`, rather than round an integer.
 */
export function typedValue(line: string, field: Field, path = field.name): Json {
  const { type, choices, nullable, takesEmpty } = field;
  if (nullable && line === 'null') return null;
  if (takesEmpty && line === '""') return '';
  if (type === 'boolean' && /^(y|yes|n|no)$/i.test(line)) return /^y/i.test(line);
  if (type === 'string' && !choices?.some((choice) => JSON.stringify(choice) === line)) return line;
  if (type === 'number' || type === 'integer') return parseNumberText(line, path) ?? line;
  try {
    return parseJsonText(line, path);
  } catch (thrown) {
    if (thrown instanceof SyntaxError) return line;
    throw thrown;
  }
}
