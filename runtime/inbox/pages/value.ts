import { html } from 'hono/html';
import { child, isJsonObject, type Json, same } from '../../../schemas/values/json.js';
import { valueText } from '../../presentation/subject.js';
import { type Html, inline, lines, notice } from './text.js';

/** Past this, a value is slow to lay out and no longer read on a page. */
export const MOST_CHARACTERS = 200_000;
const DEEPEST = 3;
const MOST_COLUMNS = 6;

/** A JSON value for reading. If it has to be cut, that is said above it, with the address of the whole. */
export function valueView(value: Json, whole: string, most = MOST_CHARACTERS): Html {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (text.length <= most) return view(value, 0);
  const warning = html`This is too long to show whole. <a href="${whole}">Open all of it as JSON</a>.`;
  return html`${notice('caution', warning)}${block(lines(text, most / 10))}`;
}

function view(value: Json, depth: number): Html {
  if (typeof value === 'string') {
    if (value.trim() === '') return html`<span class="literal">${JSON.stringify(value)}</span>`;
    return value.includes('\n') ? block(lines(value)) : html`<span class="text" dir="auto">${lines(value)}</span>`;
  }
  if (isLiteral(value)) return html`<span class="literal">${JSON.stringify(value)}</span>`;
  if (depth >= DEEPEST) return block(lines(valueText(value)));
  if (Array.isArray(value)) {
    return (
      scopeOutput(value) ??
      table(value) ??
      html`<ul class="items">${value.map((item) => html`<li>${view(item, depth + 1)}</li>`)}</ul>`
    );
  }
  const rows = Object.entries(value ?? {}).map(
    ([name, inner]: [string, Json]) =>
      html`<div class="${isShort(inner) ? 'beside' : 'below'}"><dt>${inline(name)}</dt><dd>${view(inner, depth + 1)}</dd></div>`,
  );
  return html`<dl class="value">${rows}</dl>`;
}

/** The output of a scope, by key. It leaves out only what says nothing: `passed`, and an item that is its own key. */
function scopeOutput(results: readonly Json[]): Html | undefined {
  const rows: Html[] = [];
  for (const result of results) {
    const { key, item, ...rest } = isJsonObject(result) ? result : {};
    const { status, outputs, ...others } = rest;
    const hasPassed = status === 'passed' && isJsonObject(outputs) && same(others, {}) && !('item' in outputs);
    if (typeof key !== 'string' || item === undefined || !(hasPassed || status === 'declined')) return undefined;
    const parts = { ...(item !== key && { item }), ...(hasPassed ? outputs : rest) };
    const shown = view(same(parts, {}) ? 'passed' : parts, 1);
    rows.push(html`<div class="below"><dt class="key">${inline(key)}</dt><dd>${shown}</dd></div>`);
  }
  return html`<dl class="value">${rows}</dl>`;
}

/** Records that are flat and alike read best as a table. */
function table(items: readonly Json[]): Html | undefined {
  const columns = isJsonObject(items[0]) ? Object.keys(items[0]) : [];
  const fits = (item: Json): boolean =>
    isJsonObject(item) && same(Object.keys(item), columns) && Object.values(item).every(isShort);
  if (columns.length === 0 || columns.length > MOST_COLUMNS || !items.every(fits)) return undefined;
  const rows = items.map(
    (item) => html`<tr>${columns.map((name) => html`<td>${view(child(item, name) ?? null, 0)}</td>`)}</tr>`,
  );
  return html`<div class="scrolls" tabindex="0"><table>
    <thead><tr>${columns.map((name) => html`<th scope="col">${inline(name)}</th>`)}</tr></thead><tbody>${rows}</tbody>
  </table></div>`;
}

/** A parser drops a line break that comes straight after `<pre>`, but not one after `<code>`. */
function block(text: string): Html {
  return html`<pre><code>${text}</code></pre>`;
}

function isLiteral(value: Json): boolean {
  return typeof value !== 'object' || value === null || Object.keys(value).length === 0;
}

function isShort(value: Json): boolean {
  return typeof value === 'string' ? !value.includes('\n') : isLiteral(value);
}
