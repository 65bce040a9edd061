import { html } from 'hono/html';
import type { Html } from './text.js';

// The controls above and below a list.

export interface Filter {
  name: string;
  label: string;
  value: string | undefined;
  suggestions?: readonly string[];
}

export function tabs(choices: readonly (readonly [name: string, address: string, isCurrent: boolean])[]): Html {
  const items = choices.map(
    ([name, address, isCurrent]) => html`<a href="${address}" aria-current="${String(isCurrent)}">${name}</a>`,
  );
  return html`<nav class="tabs" aria-label="Filter">${items}</nav>`;
}

/** `address` is the list without these filters. A browser drops the query of a form's action, so it goes in as fields. */
export function filterForm(address: string, filters: readonly Filter[], button: string): Html {
  const [path, query] = address.split('?');
  const kept = [...new URLSearchParams(query)].map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  const fields = filters.map(({ name, label, value, suggestions = [] }) => {
    const options = [...new Set(suggestions)].sort().map((option) => html`<option value="${option}"></option>`);
    return html`<div class="field"><label for="${name}">${label}</label>
      <input id="${name}" name="${name}" value="${value}" list="${name}-list" dir="auto" autocapitalize="none">
      <datalist id="${name}-list">${options}</datalist></div>`;
  });
  const clear = filters.some(({ value }) => value !== undefined) && html`<a href="${address}">Clear</a>`;
  return html`<form class="filters" role="search" action="${path || '?'}">${kept}${fields}<button>${button}</button>${clear}</form>`;
}

export function pager(after: string | undefined, next: string | undefined, address: (after?: string) => string): Html {
  if (after === undefined && next === undefined) return html``;
  return html`<nav class="pager" aria-label="Pages">
    ${after !== undefined && html`<a class="button" href="${address()}">First page</a>`}
    ${next !== undefined && html`<a class="button" rel="next" href="${address(next)}">Next page</a>`}
  </nav>`;
}
