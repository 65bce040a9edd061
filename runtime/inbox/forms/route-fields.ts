import { html } from 'hono/html';
import type { Request } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';
import { type Issue, invalid } from '../../engine/values/parse.js';
import { type Html, inline, sentence } from '../pages/text.js';

// Where a no goes: its target and, for a target in an earlier scope, its items. Each target has its own fields, and the
// style sheet shows only those that will be read.

type Choice = { target?: string; items?: string[] };
type Route = Request['routes'][number];

/** Holds `all` or `some`. */
const EXTENT = 'redo:';
const ITEM = 'item:';
/** With more than this, a link lets a keyboard jump over the list. */
const FEW_ITEMS = 8;

export function routesView({ routes }: Request, posted: URLSearchParams | undefined, issues: readonly Issue[]): Html {
  const chosen = posted?.get('target') ?? routes[0]?.target;
  const issue = issues.find(({ path }) => path.split('.')[0] === 'items');
  const picker = (route: Route): Html => itemsView(route, posted, route.target === chosen ? issue : undefined);
  if (routes.length <= 1) return html`${routes.map(picker)}`;
  const targets = routes.map(
    (route) =>
      html`<div class="route"><label><input type="radio" name="target" value="${route.target}" ${route.target === chosen && 'checked'}>${route.target} <span class="faint">${mostLeft(route)} left</span></label>${picker(route)}</div>`,
  );
  return html`<fieldset class="field"><legend>Where a no goes</legend><div class="choices">${targets}</div></fieldset>`;
}

/** The kickbacks that a no has on this route, if it picks its items well. */
export function mostLeft({ kickbacksLeft, items = [] }: Route): number {
  return items.reduce((most, item) => Math.max(most, item.kickbacksLeft), kickbacksLeft);
}

function itemsView(route: Route, posted: URLSearchParams | undefined, issue: Issue | undefined): Html {
  const { target, items, kickbacksLeft } = route;
  if (!items) return html``;
  // One item without a kickback exhausts a no that picks them all, so that must not happen by default.
  const isUneven = kickbacksLeft === 0 && mostLeft(route) > 0;
  const extent = posted?.get(`${EXTENT}${target}`) ?? (isUneven ? 'some' : 'all');
  const ticked = new Set(posted?.getAll(`${ITEM}${target}`));
  const boxes = items.map(({ key, kickbacksLeft: left }, index) => {
    // As JSON, since a browser would change the line breaks and control characters of a key.
    const value = JSON.stringify(key);
    return html`<label><input type="checkbox" name="${ITEM}${target}" value="${value}" ${ticked.has(value) && 'checked'} ${issue && index === 0 && 'autofocus'}>${inline(key)}${isUneven && left === 0 && html` <span class="faint">no kickbacks left</span>`}</label>`;
  });
  const option = (value: string, words: Html | string): Html =>
    html`<label><input type="radio" name="${EXTENT}${target}" value="${value}" ${value === extent && 'checked'}>${words}</label>`;
  return html`<fieldset class="field picker" aria-describedby="${ITEM}${target}:help"><legend>What a no sends back to ${target}</legend>
    <div class="choices">${option('all', html`${items.length > 1 && 'All '}${counted(items.length, 'item')}${isUneven && html` <span class="faint">not all have a kickback left</span>`}`)}${option('some', 'Only those that I tick')}</div>
    <div id="${ITEM}${target}:help">${issue && html`<p class="problem">${sentence(issue.message)}</p>`}</div>
    <div class="picked">${items.length > FEW_ITEMS && html`<a class="hint" href="#decision">Skip past the items</a>`}<div class="ticks">${boxes}</div></div>
  </fieldset>`;
}

/** It does not look at the request, which has no routes once it is closed: a form that is sent twice must read the same. */
export function readRoute(posted: URLSearchParams): Choice {
  const choice = choiceIn(posted);
  if (choice.items?.length === 0) throw itemsError('tick at least one item, or send them all back');
  return choice;
}

/** Someone who ticks items and then approves may think that the yes is for those alone, or for all but those. */
export function refuseTicks(posted: URLSearchParams): void {
  if (choiceIn(posted).items?.length)
    throw itemsError('a yes is for every item: clear the ticks first, or send those items back');
}

function choiceIn(posted: URLSearchParams): Choice {
  const target = posted.get('target') ?? undefined;
  const name = target ?? [...posted.keys()].find((field) => field.startsWith(EXTENT))?.slice(EXTENT.length);
  if (posted.get(`${EXTENT}${name}`) !== 'some') return { target };
  return { target, items: posted.getAll(`${ITEM}${name}`).map(keyOf) };
}

function itemsError(message: string): Error {
  return invalid('answer-invalid', [{ path: 'items', message }]);
}

/** What is not JSON is passed on as it is, for the engine to judge. */
function keyOf(value: string): string {
  try {
    return String(JSON.parse(value));
  } catch {
    return value;
  }
}
