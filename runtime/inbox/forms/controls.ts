import type { Request } from '../../../schemas/run/views.js';
import { child, isJsonObject, type Json } from '../../../schemas/values/json.js';
import type { Variant } from '../../../schemas/values/json-schema.js';
import { printable } from '../../../schemas/values/text.js';
import { elementOf, type Field, fieldOf, membersOf } from '../../presentation/form-fields.js';
import { ANSWERED_BY } from '../../presentation/terms.js';
import { dateTimeText } from './date-time.js';

// A form must store exactly what it shows. So a default is put into its control and comes back like anything typed,
// and each control knows what it stands for when it is empty. A default that a control could not give back unchanged,
// such as a list with an empty string in it, is shown as JSON instead.

type Widget =
  | { kind: 'group'; members: Control[] }
  | { kind: 'choice' | 'checkboxes'; options: Json[] }
  | { kind: 'lines'; item: Field }
  | { kind: 'text' | 'date-time' | 'number' | 'json' };

/** A field as a page asks for it. */
export type Control = Field &
  Widget & {
    /** Its name in the posted form, and its id. */
    key: string;
    /** How the engine's errors name it. */
    path: string;
    /** What it holds at first: the request's prefill, its default, or its part of the default of an object around it. */
    initial: Json | undefined;
    /** What it stands for when it is empty, where a `value` of undefined leaves it out. Absent if it must be filled in. */
    blank: { value: Json | undefined } | undefined;
    /** A checkbox says whether it is given, since its being empty or filled in would not tell. */
    hasToggle: boolean;
  };

interface Position {
  key: string;
  path: string;
  inherited: Json | undefined;
  /** The objects around it. */
  outer: readonly Variant[];
}

const DEEPEST_GROUP = 6;

/** The form of an approval, or the value of a reply. */
export function controlOf({ kind, form, prefill }: Request): Control | undefined {
  if (!form) return undefined;
  return namedControl(ANSWERED_BY[kind] === 'reply' ? 'value' : 'form', form, { prefill });
}

/** The control of a whole value, whose name starts the path of each of its errors. */
export function namedControl(
  name: string,
  schema: Json,
  { optional, prefill }: { optional?: boolean; prefill?: Json } = {},
): Control {
  const field = fieldOf(name, schema, true);
  const required = !optional && field.fallback === undefined && !field.hasComputedDefault;
  return control({ ...field, required }, { key: name, path: name, inherited: prefill, outer: [] });
}

function control(field: Field, position: Position): Control {
  const { key, path, inherited } = position;
  const initial = inherited === undefined ? field.fallback : inherited;
  const natural = widgetOf(field, initial, position);
  const widget: Widget = initial === undefined || canHold(natural, initial) ? natural : { kind: 'json' };
  const isShownEmpty = initial !== undefined && looksEmpty(widget, initial);
  const blank = isShownEmpty ? { value: initial } : blankOf(field, widget);
  const hasToggle =
    widget.kind === 'group'
      ? blank !== undefined && (field.hasComputedDefault || isJsonObject(initial) || widget.members.some(startsFilled))
      : isList(widget) && field.hasComputedDefault;
  return { ...field, ...widget, key, path, initial, blank, hasToggle };
}

function widgetOf(field: Field, initial: Json | undefined, { key, path, outer }: Position): Widget {
  const { type, variants, nullable } = field;
  const lists = variants.map((variant) => variant.choices ?? (variant.type === 'boolean' ? [true, false] : undefined));
  if (lists.every((list) => list !== undefined)) {
    // Null needs a button of its own unless it is what "Leave blank" stores.
    const offersNull = nullable && (!field.required || initial !== undefined);
    return { kind: 'choice', options: [...new Set(lists.flat()), ...(offersNull ? [null] : [])] };
  }
  const isRecursive = outer.some((each) => variants[0]?.equals(each));
  const members = isRecursive || outer.length >= DEEPEST_GROUP ? undefined : membersOf(field);
  if (members) {
    const within = ({ name }: Field): Position => ({
      key: `${key}.${encodeURIComponent(name).replaceAll('.', '%2E')}`,
      path: `${path}.${name}`,
      inherited: child(initial, name),
      outer: [...outer, ...variants],
    });
    return { kind: 'group', members: members.map((member) => control(member, within(member))) };
  }
  const item = elementOf(field);
  if (item?.choices) return { kind: 'checkboxes', options: item.choices };
  if (item && (item.type === 'string' || isNumber(item))) return { kind: 'lines', item };
  const isDateTime = formatOf(field) === 'date-time' && (!initial || dateTimeText(initial, field) !== undefined);
  if (isDateTime) return { kind: 'date-time' };
  return { kind: type === 'string' ? 'text' : isNumber(field) ? 'number' : 'json' };
}

function blankOf(field: Field, widget: Widget): Control['blank'] {
  const { required, fallback, nullable, takesEmpty } = field;
  // Leaving out a field that has a default would store that default, which the person has just taken away.
  if (!required && fallback === undefined) return { value: undefined };
  if (isList(widget)) return { value: nullable && fallback === undefined ? null : [] };
  if (widget.kind === 'choice') return nullable && !widget.options.includes(null) ? { value: null } : undefined;
  if (nullable) return { value: null };
  return takesEmpty || (widget.kind === 'text' && fallback !== undefined) ? { value: '' } : undefined;
}

function canHold(widget: Widget, value: Json): boolean {
  if (looksEmpty(widget, value)) return true;
  switch (widget.kind) {
    case 'group':
      return isJsonObject(value);
    case 'choice':
      return widget.options.includes(value);
    case 'checkboxes':
      return Array.isArray(value) && widget.options.filter((option) => value.includes(option)).length === value.length;
    case 'lines': {
      const isLine = (item: Json): boolean =>
        isNumber(widget.item) ? typeof item === 'number' : isPlainLine(item) && item.trim() !== '';
      return Array.isArray(value) && value.every(isLine);
    }
    case 'text':
      return typeof value === 'string' && value.split('\n').every(isPlainLine);
    case 'number':
      return typeof value === 'number';
    case 'date-time':
    case 'json':
      return true;
  }
}

/** Whether the control shows nothing for this value. */
export function looksEmpty(widget: Widget, value: Json): boolean {
  if (widget.kind === 'json' || (widget.kind === 'choice' && widget.options.includes(value))) return false;
  if (isList(widget) && Array.isArray(value)) return value.length === 0;
  return value === null || value === '';
}

function startsFilled(member: Control): boolean {
  const { initial, hasToggle } = member;
  if (member.kind === 'group' && !hasToggle) return member.members.some(startsFilled);
  return initial !== undefined && !looksEmpty(member, initial);
}

/** A browser changes or hides control characters. */
function isPlainLine(value: Json): value is string {
  return typeof value === 'string' && printable(value) === value;
}

export function formatOf({ variants }: Field): Json | undefined {
  return variants.length === 1 ? variants[0]?.keyword('format') : undefined;
}

/** Its label. */
export function titleOf({ key, name, schema }: Control): string {
  const title = schema.keyword('title');
  if (typeof title === 'string') return title;
  if (key === 'value') return 'Your reply';
  const words = name.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`).replaceAll('_', ' ');
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}`;
}

function isList({ kind }: Widget): boolean {
  return kind === 'checkboxes' || kind === 'lines';
}

function isNumber({ variants }: Field): boolean {
  return variants.every(({ type }) => type === 'number' || type === 'integer');
}
