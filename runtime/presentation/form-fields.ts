import { child, isJsonObject, type Json } from '../../schemas/values/json.js';

/** One thing to ask a person for. */
export interface Field {
  name: string;
  required: boolean;
  /** The JSON type, where the schema names exactly one. */
  type: string | undefined;
  choices: Json[] | undefined;
  description: string | undefined;
  fallback: Json | undefined;
  nullable: boolean;
  /** What it must be, unless it is null. */
  schema: Json | undefined;
}

/** The properties of an object's JSON Schema, or nothing if the schema is of another kind. */
export function fieldsOf(schema: Json | undefined): Field[] | undefined {
  const properties = child(schema, 'properties');
  if (!isJsonObject(properties)) return undefined;
  const required = child(schema, 'required');
  return Object.entries(properties).map(([name, property]) =>
    fieldOf(name, property, Array.isArray(required) && required.includes(name)),
  );
}

export function fieldOf(name: string, whole: Json | undefined, required: boolean): Field {
  const { schema, nullable } = withoutNull(whole);
  const [type, only] = [child(schema, 'type'), child(schema, 'const')];
  const choices = only === undefined ? child(schema, 'enum') : [only];
  const description = child(whole, 'description') ?? child(schema, 'description');
  return {
    name,
    required,
    type: typeof type === 'string' ? type : undefined,
    choices: Array.isArray(choices) ? choices : undefined,
    description: typeof description === 'string' ? description : undefined,
    fallback: child(whole, 'default'),
    nullable,
    schema,
  };
}

/** Releases of zod write "this or null" in two ways. */
function withoutNull(schema: Json | undefined): Pick<Field, 'schema' | 'nullable'> {
  const [types, union] = [child(schema, 'type'), child(schema, 'anyOf')];
  const options = Array.isArray(types) && isJsonObject(schema) ? types.map((type) => ({ ...schema, type })) : union;
  if (!Array.isArray(options)) return { schema, nullable: false };
  const others = options.filter((option) => child(option, 'type') !== 'null');
  return { schema: others.length === 1 ? others[0] : schema, nullable: others.length < options.length };
}

/** What to type, in a word or two. */
export function kindOf({ type, choices }: Field): string {
  return choices?.map((choice) => JSON.stringify(choice)).join(' | ') ?? type ?? 'JSON';
}

/** The least that a person must give, with blanks that are not JSON: pasted as it is, it answers nothing. */
export function templateOf(schema: Json | undefined): string {
  const fields = fieldsOf(schema)?.filter(({ required }) => required);
  if (!fields) return `<${kindOf(fieldOf('value', schema, true))}>`;
  return `{${fields.map((field) => `${JSON.stringify(field.name)}: <${kindOf(field)}>`).join(', ')}}`;
}

/** Text needs no quotes, and what is not JSON is passed on as text for the schema to judge. */
export function typedValue(line: string, { type, choices, nullable }: Field): Json {
  if (nullable && line === 'null') return null;
  if (type === 'boolean' && /^(y|yes|n|no)$/i.test(line)) return /^y/i.test(line);
  if (type === 'string' && !choices?.some((choice) => JSON.stringify(choice) === line)) return line;
  // People write `.5` and `007`, which JSON does not.
  if ((type === 'number' || type === 'integer') && /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(line))
    return Number(line);
  try {
    return JSON.parse(line);
  } catch {
    return line;
  }
}
