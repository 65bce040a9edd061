import { RemandError } from '../../runtime/errors.js';
import { fieldOf, fieldsOf } from '../../runtime/presentation/form-fields.js';
import type { Run } from '../../schemas/run/views.js';
import type { Json } from '../../schemas/values/json.js';
import { printAside } from '../process/output.js';
import { isFields, prefillFor } from './prefill.js';
import type { Prompts } from './prompts.js';

interface Form {
  /** The field of the answer that this fills, which is how the engine's errors name it. */
  name: 'form' | 'value';
  schema: Json | undefined;
  prefill?: Json;
  given: unknown;
  submit: (filled: unknown) => Promise<Run>;
}

/** Asks for what the command line left out, and again for whatever the author's schema then turns down. */
export async function fillIn(
  prompts: Pick<Prompts, 'field'>,
  { name, schema, prefill, given, submit }: Form,
): Promise<Run> {
  const properties = fieldsOf(schema);
  if (given !== undefined && !(properties && isFields(given))) return submit(given);
  const typed = isFields(given) ? given : {};
  const values = new Map<string, unknown>(
    Object.entries({ ...(properties && isFields(prefill) ? prefill : {}), ...typed }),
  );
  const open = (properties ?? [fieldOf(name, schema, true)]).filter((field) => !Object.hasOwn(typed, field.name));
  const missing = open.filter((field) => given === undefined || (field.required && !values.has(field.name)));

  for (let unanswered = missing; ; ) {
    for (const field of unanswered) {
      const offered = properties ? prefillFor(prefill, field) : prefill;
      const value = await prompts.field(field, offered);
      if (value === undefined) values.delete(field.name);
      else values.set(field.name, value);
    }
    try {
      return await submit(properties ? Object.fromEntries(values) : values.get(name));
    } catch (error) {
      if (!(error instanceof RemandError) || error.code !== 'answer-invalid') throw error;
      const paths = (error.details.issues ?? []).map(({ path }) => `${path}.`);
      unanswered = open.filter((field) =>
        paths.some(
          (path) => path === `${name}.` || path.startsWith(properties ? `${name}.${field.name}.` : `${name}.`),
        ),
      );
      if (unanswered.length === 0) throw error;
      printAside('error', error.message);
    }
  }
}
