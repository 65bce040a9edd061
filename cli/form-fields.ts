import { child, isJsonObject, type Json } from '../schemas/json.js';

/** One thing to ask a person for. */
export interface Field {
  name: string;
  required: boolean;
  /** The JSON type, where the schema names exactly one. */
  type: string | undefined;
  choices: Json[] | undefined;
  description: string | undefined;
  fallback: Json | undefined;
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

export function fieldOf(name: string, schema: Json | undefined, required: boolean): Field {
  const [type, choices, description] = ['type', 'enum', 'description'].map((keyword) => child(schema, keyword));
  return {
    name,
    required,
    type: typeof type === 'string' ? type : undefined,
    choices: Array.isArray(choices) ? choices : undefined,
    description: typeof description === 'string' ? description : undefined,
    fallback: child(schema, 'default'),
  };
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
