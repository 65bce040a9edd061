import { html } from 'hono/html';
import { child, type Json, same } from '../../../schemas/values/json.js';
import { printable } from '../../../schemas/values/text.js';
import type { Issue } from '../../engine/values/parse.js';
import { type Control, isDemanded, isPlain, isTouched } from './form-model.js';
import { type Html, inline } from './text.js';

/** What a person sent, and what was wrong with it. */
export interface Draft {
  posted: URLSearchParams;
  issues: readonly Issue[];
}

const MOST_BUTTONS = 6;
const LONGEST_LINE = 200;
const INPUT_TYPES = new Map([
  ['email', 'email'],
  ['uri', 'url'],
  ['date', 'date'],
]);

export function controlsView(root: Control, draft: Draft): Html {
  return root.members ? html`${root.members.map((member) => controlView(member, draft))}` : controlView(root, draft);
}

function controlView(control: Control, draft: Draft): Html {
  const { key, path, members, options, type } = control;
  const issue = draft.issues.find((each) => each.path === path || (!members && each.path.startsWith(`${path}.`)));
  const isMissing = !members && type !== 'array' && isDemanded(control) && !isTouched(control, draft.posted);
  const problem =
    issue &&
    (isMissing ? 'This is needed.' : printable(`${issue.path.slice(path.length + 1)} ${issue.message}`.trim()));
  const hint = hintOf(control);
  const help = html`<div id="${key}:help">${hint && html`<p class="hint">${hint}</p>`}${problem && html`<p class="problem">${problem}</p>`}</div>`;
  const title = html`${inline(titleOf(control))}${!isDemanded(control) && html` <span class="faint">optional</span>`}`;

  if (members)
    return html`<fieldset class="group"><legend>${title}</legend>${help}${members.map((member) => controlView(member, draft))}</fieldset>`;
  if (options && (type === 'array' || options.length <= MOST_BUTTONS)) {
    return html`<fieldset class="field" aria-describedby="${key}:help"><legend>${title}</legend>${buttons(control, options, draft)}${help}</fieldset>`;
  }
  const attributes = html`id="${key}" name="${key}" aria-describedby="${key}:help" aria-invalid="${String(Boolean(issue))}" ${isNeeded(control) && 'required'}`;
  return html`<div class="field"><label for="${key}">${title}</label>${input(control, attributes, draft.posted.get(key) ?? '')}${help}</div>`;
}

function buttons(control: Control, options: readonly Json[], { posted }: Draft): Html {
  const { key, type, fallback, isReached } = control;
  const isList = type === 'array';
  const preset = isReached && !isList ? options.filter((option) => same(option, fallback)) : [];
  const picked = posted.has(key) ? posted.getAll(key) : preset.map((option) => JSON.stringify(option));
  const button = (text: string, name: Html | string): Html =>
    html`<label><input type="${isList ? 'checkbox' : 'radio'}" name="${key}" value="${text}" ${picked.includes(text) && 'checked'} ${!isList && isNeeded(control) && 'required'}>${name}</label>`;
  // A radio button cannot be cleared, only traded for another.
  const blank = !isList && !isNeeded(control) && preset.length === 0 && button('', 'Leave blank');
  return html`<div class="choices">${options.map((option) => button(JSON.stringify(option), inline(nameOf(option))))}${blank}</div>`;
}

function input(control: Control, attributes: Html, text: string): Html {
  const { type, schema, options, key } = control;
  if (options) {
    const items = options.map((option) => {
      const value = JSON.stringify(option);
      return html`<option value="${value}" ${value === text && 'selected'}>${printable(nameOf(option))}</option>`;
    });
    return html`<select ${attributes}><option value="">Choose…</option>${items}</select>`;
  }
  if (type === 'number' || type === 'integer') {
    return html`<input type="number" step="${type === 'integer' ? 1 : 'any'}" ${attributes} value="${text}">`;
  }
  const format = child(schema, 'format');
  const isLong = format === undefined && (key === 'value' || Number(child(schema, 'maxLength')) > LONGEST_LINE);
  if (type !== 'string' || isLong) return textarea(attributes, text);
  return html`<input type="${INPUT_TYPES.get(String(format)) ?? 'text'}" dir="auto" autocomplete="off" ${attributes} value="${text}">`;
}

/** A parser drops the first line break of a `textarea`, so it is given one of ours. */
export function textarea(attributes: Html, text: string): Html {
  return html`<textarea rows="3" dir="auto" ${attributes}>${`\n${text}`}</textarea>`;
}

function isNeeded(control: Control): boolean {
  // A blank list is an empty one.
  return control.isReached && isDemanded(control) && !control.item;
}

function titleOf({ key, name, schema }: Control): string {
  const title = child(schema, 'title');
  if (typeof title === 'string') return title;
  if (key === 'value') return 'Your reply';
  const words = name.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`).replaceAll('_', ' ');
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}`;
}

function nameOf(option: Json): string {
  if (typeof option === 'boolean') return option ? 'Yes' : 'No';
  return typeof option === 'string' && option.trim() !== '' ? option : JSON.stringify(option);
}

function hintOf(control: Control): string {
  const { description, fallback, type, schema, members, options, item } = control;
  const bound = (keyword: string, words: string): string | false => {
    const limit = child(schema, keyword);
    return typeof limit === 'number' && Math.abs(limit) < Number.MAX_SAFE_INTEGER && `${words} ${limit}`;
  };
  const notation = item ? 'One to a line' : type === 'array' ? 'A JSON list, in [ ]' : 'As JSON';
  const hints = [
    description,
    !members && !options && !isPlain(control) && notation,
    bound('minimum', 'At least') || bound('exclusiveMinimum', 'Above'),
    bound('maximum', 'At most') || bound('exclusiveMaximum', 'Below'),
    fallback !== undefined && `Default: ${nameOf(fallback)}`,
  ];
  return printable(hints.filter(Boolean).join(' · '));
}
