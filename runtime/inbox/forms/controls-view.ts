import { html } from 'hono/html';
import type { Json } from '../../../schemas/values/json.js';
import { printable } from '../../../schemas/values/text.js';
import { elementOf, kindOf, membersOf } from '../../presentation/form-fields.js';
import { type Html, inline } from '../pages/text.js';
import { type Control, formatOf, titleOf } from './controls.js';
import { isDateTimeText } from './date-time.js';
import { type Entries, toggleKey } from './entries.js';
import type { Problem } from './problems.js';

interface View {
  entries: Entries;
  problems: readonly Problem[];
  /** Every object around the control must be given, so the browser may insist on it. */
  isReached: boolean;
}

const MOST_BUTTONS = 6;
const LONGEST_LINE = 200;

/** Only the keyboard is changed. An input of type `email` or `url` would send other text than it shows. */
const INPUT_MODES = new Map([
  ['email', 'email'],
  ['uri', 'url'],
]);

export function controlsView(root: Control, entries: Entries, problems: readonly Problem[]): Html {
  if (root.kind !== 'group' || root.hasToggle) return controlView(root, { entries, problems, isReached: true });
  return html`${root.members.map((member) => controlView(member, { entries, problems, isReached: !root.blank }))}`;
}

function controlView(control: Control, view: View): Html {
  const { key, blank, initial, hasToggle, hasComputedDefault } = control;
  const [hint, problem] = [hintOf(control), view.problems.find((each) => each.key === key)?.words];
  const focus = view.problems[0]?.key === key && 'autofocus';
  const help = html`<div id="${key}:help">${hint && html`<p class="hint">${hint}</p>`}${problem && html`<p class="problem">${problem}</p>`}</div>`;
  const isOptional = blank !== undefined && (!control.required || control.nullable || control.takesEmpty);
  const isFilled = initial !== undefined && view.entries.isGiven(control);
  const title = html`${inline(titleOf(control))}${isOptional && !isFilled && html` <span class="faint">optional</span>`}`;
  const toggle =
    hasToggle &&
    html`<label class="toggle"><input type="checkbox" name="${toggleKey(control)}" ${view.entries.isGiven(control) && 'checked'}>${hasComputedDefault ? 'Fill this in myself' : 'Include this'}</label>`;

  if (control.kind === 'group') {
    const inner = { ...view, isReached: view.isReached && !blank };
    return html`<fieldset class="group" id="${key}" tabindex="-1" aria-describedby="${key}:help" ${focus}><legend>${title}</legend>${help}${toggle}${control.members.map((member) => controlView(member, inner))}</fieldset>`;
  }
  const required = view.isReached && !blank && 'required';
  const texts = view.entries.textsOf(control);
  if (control.kind === 'checkboxes' || (control.kind === 'choice' && control.options.length <= MOST_BUTTONS)) {
    const type = control.kind === 'choice' ? 'radio' : 'checkbox';
    const options = optionsOf(control, control.options, texts, view);
    const focused = Math.max(
      0,
      options.findIndex(({ isPicked }) => isPicked),
    );
    const buttons = options.map(
      ({ value, name, isPicked }, index) =>
        html`<label><input type="${type}" name="${key}" value="${value}" ${isPicked && 'checked'} ${required} ${index === focused && focus}>${inline(name)}</label>`,
    );
    return html`<fieldset class="field" id="${key}" aria-describedby="${key}:help"><legend>${title}</legend>${toggle}<div class="choices">${buttons}</div>${help}</fieldset>`;
  }
  const attributes = html`id="${key}" name="${key}" aria-describedby="${key}:help" aria-invalid="${String(Boolean(problem))}" ${required} ${focus}`;
  return html`<div class="field"><label for="${key}">${title}</label>${toggle}${input(control, attributes, texts, view)}${help}</div>`;
}

function input(control: Control, attributes: Html, texts: readonly string[], view: View): Html {
  const { kind, key, type, variants } = control;
  const [text = ''] = texts;
  if (control.kind === 'choice') {
    const options = optionsOf(control, control.options, texts, view);
    const items = options.map(
      ({ value, name, isPicked }) =>
        html`<option value="${value}" ${isPicked && 'selected'}>${printable(name)}</option>`,
    );
    return html`<select ${attributes}>${!options.some(({ isPicked }) => isPicked) && html`<option value="">Choose…</option>`}${items}</select>`;
  }
  if (kind === 'number')
    return html`<input type="number" step="${type === 'integer' ? 1 : 'any'}" ${attributes} value="${text}">`;
  if (kind === 'date-time')
    return html`<input type="${text === '' || isDateTimeText(text) ? 'datetime-local' : 'text'}" max="9999-12-31T23:59" ${attributes} value="${text}">`;
  const format = formatOf(control);
  const isLong = variants.some((variant) => Number(variant.keyword('maxLength')) > LONGEST_LINE) || key === 'value';
  if (kind !== 'text' || text.includes('\n') || (isLong && format === undefined)) return textarea(attributes, text);
  // A date input drops text that is no date.
  const isDate = format === 'date' && (text === '' || new Date(text).toJSON()?.slice(0, 10) === text);
  // With `autocomplete="off"`, a browser would not put the text back after Back.
  return html`<input type="${isDate ? 'date' : 'text'}" inputmode="${INPUT_MODES.get(String(format)) ?? 'text'}" dir="auto" ${attributes} value="${text}">`;
}

/** A parser drops the first line break of a `textarea`, so it is given one of ours. */
export function textarea(attributes: Html, text: string): Html {
  return html`<textarea rows="3" dir="auto" ${attributes}>${`\n${text}`}</textarea>`;
}

function optionsOf(
  { kind, blank, hasComputedDefault }: Control,
  options: readonly Json[],
  texts: readonly string[],
  { isReached }: View,
): { value: string; name: string; isPicked: boolean }[] {
  // Such as 1 and "1".
  const isAmbiguous = new Set(options.map(nameOf)).size < options.length;
  const items = options.map((option) => {
    const value = JSON.stringify(option);
    return { value, name: isAmbiguous ? value : nameOf(option), isPicked: texts.includes(value) };
  });
  // A radio button cannot be cleared, only traded for another.
  if (kind !== 'choice' || (!blank && (isReached || texts.some(Boolean)))) return items;
  const name = hasComputedDefault ? 'Automatic' : 'Leave blank';
  return [...items, { value: '', name, isPicked: !items.some(({ isPicked }) => isPicked) }];
}

function nameOf(option: Json): string {
  if (option === null) return 'None';
  if (typeof option === 'boolean') return option ? 'Yes' : 'No';
  // A page collapses spaces, so text with odd ones is quoted.
  return typeof option === 'string' && /^\S+( \S+)*$/.test(option) ? option : JSON.stringify(option);
}

/** Nothing else on the page says which fields the objects of a list have. */
function jsonHint(control: Control): string {
  if (control.type !== 'array') return 'As JSON';
  const item = elementOf(control);
  const members = (item && membersOf(item)) ?? [];
  const fields = members.map(
    (field) => `${JSON.stringify(field.name)}: <${kindOf(field)}${field.required ? '' : ', optional'}>`,
  );
  return `A JSON list, in [ ]${fields.length > 0 ? `, of {${fields.join(', ')}}` : ''}`;
}

function hintOf(control: Control): string {
  const { description, kind, variants, hasComputedDefault, hasToggle } = control;
  const bound = (keyword: string, words: string): string | false => {
    const limit = variants.length === 1 && variants[0]?.keyword(keyword);
    return typeof limit === 'number' && Math.abs(limit) < Number.MAX_SAFE_INTEGER && `${words} ${limit}`;
  };
  const hints = [
    description,
    kind === 'date-time' && 'In UTC',
    kind === 'lines' && 'One to a line',
    kind === 'json' && jsonHint(control),
    bound('minimum', 'At least') || bound('exclusiveMinimum', 'Above'),
    bound('maximum', 'At most') || bound('exclusiveMaximum', 'Below'),
    hasComputedDefault &&
      kind !== 'choice' &&
      `Filled in automatically${hasToggle ? ' unless you do' : ' if left blank'}`,
  ];
  return printable(hints.filter(Boolean).join(' · '));
}
