import { html } from 'hono/html';
import type { Replay } from '../../replay/replay.js';
import { facts, type Html, quote } from '../text.js';
import type { RunAddresses } from './addresses.js';
import { graphView } from './graph.js';
import { budgetText, itemTitle, standingBadge } from './standing.js';
import { describeEntry, requestLink, wordsOf } from './timeline.js';

/** The list of nodes has the others. */
const MOST_BUDGETS = 3;
const QUOTE_CHARACTERS = 2000;

/** One moment and one node. Each part has a bounded height, so that all fit on one screen whatever the size of the run. */
export async function panelView(addresses: RunAddresses, replay: Replay): Promise<Html> {
  const budgets = replay.budgets
    .slice(0, MOST_BUDGETS)
    .map((line) => [line.label ?? 'The whole run', budgetText(line)] as const);
  return html`<section class="card replay" id="replay" aria-label="The run at one event">
    ${stepper(addresses, replay)}${focusView(addresses, replay)}${budgets.length > 0 && facts(budgets)}${await graphView(addresses, replay)}
  </section>`;
}

function stepper(addresses: RunAddresses, { entries, current, previous, next, position, count }: Replay): Html {
  // The fragment puts the focus back on the link, so that Enter takes step after step.
  const step = (name: string, words: string, at: number | undefined): Html =>
    at === undefined
      ? html`<span class="button off" id="${name}" tabindex="-1" role="link" aria-disabled="true">${words}</span>`
      : html`<a class="button" id="${name}" href="${addresses.event(at, name)}">${words}</a>`;
  const entry = entries.find(({ event }) => event.seq === current);
  return html`<nav class="stepper" aria-label="Step through the run">
    ${step('previous', 'Previous', previous)}
    <a class="place" href="#event-${current}">Event ${position} of ${count}</a>
    ${step('next', 'Next', next)}
    <p>${entry && wordsOf(entry)}</p>
  </nav>`;
}

function focusView({ links }: RunAddresses, { focus, latest, current }: Replay): Html {
  if (!focus) return html``;
  const { node, item } = focus;
  const { standing, round } = item ?? node;
  const said = latest && describeEntry(latest)?.quote;
  const words = latest && latest.event.seq !== current && wordsOf(latest);
  const link = latest && requestLink(links, latest);
  return html`<div class="focus">
    <div class="heading"><h2>${node.label}${item && html` <span class="faint">for</span> ${itemTitle(item)}`}</h2>
      <div class="badges">${round > 1 && html`<span class="faint">round ${round}</span>`}${standingBadge(standing)}</div></div>
    ${(words || link) && html`<p>${words} ${link}</p>`}
    ${said && html`<div class="excerpt" tabindex="0">${quote(said, QUOTE_CHARACTERS)}</div>`}
  </div>`;
}
