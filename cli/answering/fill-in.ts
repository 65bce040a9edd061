import { RemandError } from '../../runtime/errors.js';
import { fieldOf, fieldsOf } from '../../runtime/presentation/form-fields.js';
import type { Run } from '../../schemas/run/views.js';
import type { Json } from '../../schemas/values/json.js';
import { printAside } from '../process/output.js';
import type { Prompts } from './prompts.js';

interface Form {
  /** The field of the answer that this fills, which is how the engine's errors name it. */
  name: 'form' | 'value';
  schema: Json | undefined;
  given: unknown;
  submit: (filled: unknown) => Promise<Run>;
}

/** Asks for what the command line left out, and again for whatever the author's schema then turns down. */
export async function fillIn(prompts: Prompts, { name, schema, given, submit }: Form): Promise<Run> {
  const properties = fieldsOf(schema);
  const isObject = typeof given === 'object' && given !== null && !Array.isArray(given);
  if (given !== undefined && !(properties && isObject)) return submit(given);
  const values = new Map<string, unknown>(isObject ? Object.entries(given) : []);
  const fields = properties ?? [fieldOf(name, schema, true)];
  const missing = fields.filter((field) => given === undefined || (field.required && !values.has(field.name)));

  for (let unanswered = missing; ; ) {
    for (const field of unanswered) {
      const value = await prompts.field(field);
      if (value === undefined) values.delete(field.name);
      else values.set(field.name, value);
    }
    try {
      return await submit(properties ? Object.fromEntries(values) : values.get(name));
    } catch (error) {
      if (!(error instanceof RemandError) || error.code !== 'answer-invalid') throw error;
      const paths = (error.details.issues ?? []).map(({ path }) => `${path}.`);
      unanswered = missing.filter((field) =>
        paths.some(
          (path) => path === `${name}.` || path.startsWith(properties ? `${name}.${field.name}.` : `${name}.`),
        ),
      );
      if (unanswered.length === 0) throw error;
      printAside('error', error.message);
    }
  }
}
