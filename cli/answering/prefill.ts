import { type Field, fieldsOf, templateOf } from '../../runtime/presentation/form-fields.js';
import type { Request } from '../../schemas/run/views.js';
import { isJsonObject, type Json } from '../../schemas/values/json.js';

type Prefilled = Pick<Request, 'form' | 'prefill'>;

/** The engine takes a form as whole, so the fields that a command line leaves out are filled in here. */
export function overPrefill({ form, prefill }: Prefilled, given: unknown): unknown {
  return isFields(given) && isJsonObject(prefill) && fieldsOf(form) ? { ...prefill, ...given } : given;
}

export function isFields(given: unknown): given is Record<string, unknown> {
  return typeof given === 'object' && given !== null && !Array.isArray(given);
}

export function prefillFor(prefill: Json | undefined, { name }: Field): Json | undefined {
  return isJsonObject(prefill) && Object.hasOwn(prefill, name) ? prefill[name] : undefined;
}

/** The least that must be given besides the prefill, with blanks. */
export function missingTemplate(request: Prefilled): string {
  return templateOf(request.form, missingFields(request));
}

/** The flags of each command to suggest: the least that answers, and one that changes the prefill if that would do. */
export function formFlags(request: Prefilled, flag: '--form' | '--value'): string[][] {
  const { form, prefill } = request;
  const least = [flag, missingTemplate(request)];
  if (missingFields(request)?.length) return [least];
  if (prefill === undefined) return [flag === '--value' ? least : []];
  return [[], [flag, templateOf(form, fieldsOf(form)?.slice(0, 1))]];
}

function missingFields({ form, prefill }: Prefilled): Field[] | undefined {
  return fieldsOf(form)?.filter((field) => field.required && prefillFor(prefill, field) === undefined);
}
