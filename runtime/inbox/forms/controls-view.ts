import { html } from 'hono/html';
import type { Json } from '../../../schemas/values/json.js';
import { printable } from '../../../schemas/values/text.js';
import type { Issue } from '../../engine/values/parse.js';
import { type Html, inline } from '../pages/text.js';
import type { Control } from './controls.js';
import { type Entries, toggleKey } from './entries.js';
import { NEEDED } from './submit.js';

interface View {
  entries: Entries;
  issues: readonly Issue[];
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

export function controlsView(root: Control, entries: Entries, issues: readonly Issue[]): Html {
  if (root.kind !== 'group' || root.hasToggle) return controlView(root, { entries, issues, isReached: true });
  return html`${root.members.map((member) => controlView(member, { entries, issues, isReached: !root.blank }))}`;
}

function controlView(control: Control, view: View): Html {
  const { key, blank, initial, hasToggle, hasComputedDefault } = control;
  const [hint, problem] = [hintOf(control), problemOf(control, view)];
  const help = html`<div id="${key}:help">${hint && html`<p class="hint">${hint}</p>`}${problem && html`<p class="problem">${problem}</p>`}</div>`;
  const isOptional = blank !== undefined && (!control.required || control.nullable || control.takesEmpty);
  const isFilled = initial !== undefined && view.entries.isGiven(control);
  const title = html`${inline(titleOf(control))}${isOptional && !isFilled && html` <span class="faint">optional</span>`}`;
  const toggle =
    hasToggle &&
    html`<label class="toggle"><input type="checkbox" name="${toggleKey(control)}" ${view.entries.isGiven(control) && 'checked'}>${hasComputedDefault ? 'Fill this in myself' : 'Include this'}</label>`;

  if (control.kind === 'group') {
    const inner = { ...view, isReached: view.isReached && !blank };
    return html`<fieldset class="group"><legend>${title}</legend>${help}${toggle}${control.members.map((member) => controlView(member, inner))}</fieldset>`;
  }
  const required = view.isReached && !blank && 'required';
  const texts = view.entries.textsOf(control);
  if (control.kind === 'checkboxes' || (control.kind === 'choice' && control.options.length <= MOST_BUTTONS)) {
    const type = control.kind === 'choice' ? 'radio' : 'checkbox';
    const buttons = optionsOf(control, control.options, texts, view).map(
      ({ value, name, isPicked }) =>
        html`<label><input type="${type}" name="${key}" value="${value}" ${isPicked && 'checked'} ${required}>${inline(name)}</label>`,
    );
    return html`<fieldset class="field" aria-describedby="${key}:help"><legend>${title}</legend>${toggle}<div class="choices">${buttons}</div>${help}</fieldset>`;
  }
  const attributes = html`id="${key}" name="${key}" aria-describedby="${key}:help" aria-invalid="${String(Boolean(problem))}" ${required}`;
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
  const format = variants.length === 1 ? variants[0]?.keyword('format') : undefined;
  const isLong = variants.some((variant) => Number(variant.keyword('maxLength')) > LONGEST_LINE) || key === 'value';
  if (kind !== 'text' || text.includes('\n') || (isLong && format === undefined)) return textarea(attributes, text);
  // A date input drops text that is no date.
  const isDate = format === 'date' && (text === '' || new Date(text).toJSON()?.slice(0, 10) === text);
  return html`<input type="${isDate ? 'date' : 'text'}" inputmode="${INPUT_MODES.get(String(format)) ?? 'text'}" dir="auto" autocomplete="off" ${attributes} value="${text}">`;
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

function problemOf(control: Control, { issues, entries }: View): string | undefined {
  const { path, kind, blank } = control;
  const issue = issues.find((each) => each.path === path || (kind !== 'group' && each.path.startsWith(`${path}.`)));
  if (!issue) return undefined;
  const isMissing = kind !== 'group' && !blank && !entries.isGiven(control);
  return isMissing ? NEEDED : printable(`${issue.path.slice(path.length + 1)} ${issue.message}`.trim());
}

function titleOf({ key, name, schema }: Control): string {
  const title = schema.keyword('title');
  if (typeof title === 'string') return title;
  if (key === 'value') return 'Your reply';
  const words = name.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`).replaceAll('_', ' ');
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}`;
}

function hintOf({ description, kind, type, variants, hasComputedDefault, hasToggle }: Control): string {
  const bound = (keyword: string, words: string): string | false => {
    const limit = variants.length === 1 && variants[0]?.keyword(keyword);
    return typeof limit === 'number' && Math.abs(limit) < Number.MAX_SAFE_INTEGER && `${words} ${limit}`;
  };
  const hints = [
    description,
    kind === 'lines' && 'One to a line',
    kind === 'json' && (type === 'array' ? 'A JSON list, in [ ]' : 'As JSON'),
    bound('minimum', 'At least') || bound('exclusiveMinimum', 'Above'),
    bound('maximum', 'At most') || bound('exclusiveMaximum', 'Below'),
    hasComputedDefault &&
      kind !== 'choice' &&
      `Filled in automatically${hasToggle ? ' unless you do' : ' if left blank'}`,
  ];
  return printable(hints.filter(Boolean).join(' · '));
}
