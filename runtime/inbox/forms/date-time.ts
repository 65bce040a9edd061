import type { Json } from '../../../schemas/values/json.js';
import type { Field } from '../../presentation/form-fields.js';

// A browser's control for a date and a time has no zone, and a page without a script cannot learn the person's own. So
// the control is in UTC and says so, which also means the same on every server.

const CONTROL_TEXT = /^\d{4}-\d\d-\d\dT\d\d:\d\d$/;

/** Whether the control can hold this text. It would drop any other. */
export function isDateTimeText(text: string): boolean {
  return CONTROL_TEXT.test(text) && new Date(`${text}Z`).toJSON()?.startsWith(text) === true;
}

/** Nothing if the control could not give this value back unchanged. */
export function dateTimeText(value: Json, field: Field): string | undefined {
  const text = String(value).slice(0, 16);
  return isDateTimeText(text) && dateTimeValue(text, field) === value ? text : undefined;
}

/** With as many digits as the schema wants. Other text is left for the schema to judge. */
export function dateTimeValue(text: string, { variants }: Field): string {
  if (!isDateTimeText(text)) return text;
  const pattern = new RegExp(String(variants[0]?.keyword('pattern') ?? ''));
  const spellings = [':00', '', ...Array.from({ length: 9 }, (_, digits) => `:00.${'0'.repeat(digits + 1)}`)];
  return `${text}${spellings.find((seconds) => pattern.test(`${text}${seconds}Z`)) ?? ':00'}Z`;
}
