import { html, raw } from 'hono/html';
import type { Run } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';
import type { LoggedEvent } from '../../engine/api.js';
import { fitsSvg, toSvg } from '../../presentation/diagram/index.js';
import { describeEvent } from '../../presentation/event.js';
import type { Links } from '../../presentation/links.js';
import { partsOf } from '../../presentation/subject.js';
import { localTime, timeZone } from '../../presentation/time.js';
import type { Site } from '../environment.js';
import type { Viewer } from '../identity.js';
import type { Replay } from '../replay.js';
import type { Shown } from '../visibility.js';
import { layout } from './layout.js';
import { requestRows } from './lists.js';
import { problemsView } from './problems.js';
import { facts, type Html, inline, notice, quote, section, statusBadge, when } from './text.js';
import { valueView } from './value.js';

/** A quote is cut short unless its event is the current one. */
const QUOTE_CHARACTERS = { current: 200_000, other: 400 };
const MOST_OUTPUTS = 20;
/** In points. A wider graph scrolls, since it could not be read if it were shrunk to fit. */
const WIDEST_GRAPH = 480;

export async function runPage(site: Site, viewer: Viewer, run: Shown<Run>, replay: Replay): Promise<Html> {
  const { links } = site;
  const { id, workflow, status, startedBy, startedAt, requests, withheld } = run;
  const budgets = replay.budgets.map(
    ({ label = 'The whole run', left, max }) => [label, `${left} of ${counted(max, 'kickback')} left`] as const,
  );
  const content = html`<div class="title">
      <p class="faint">${inline(workflow)} · started ${when(startedAt)}${startedBy && html` by ${inline(startedBy)}`}</p>
      <h1>${inline(id)}</h1>
      <div class="badges">${statusBadge(run)}${status === 'running' && html`<a href="${links.run(id)}">Look again</a>`}</div>
    </div>
    ${problemsView(links, run)}
    ${requests.length > 0 && html`<section><h2>Waiting for an answer</h2>${requestRows(links, requests)}</section>`}
    <div class="split even">
      <section class="card replay" id="replay"><h2>Graph</h2>${stepper(links, id, replay)}${await graph(replay)}${budgets.length > 0 && facts(budgets)}</section>
      <div class="stack">
        ${section('Timeline', timeline(links, id, replay))}
        ${withheld ? notice('quiet', 'Only the person who started this run and admins can see all its values and notes.') : valuesView(links, run)}
      </div>
    </div>`;
  return layout(site, { title: id, viewer, tab: 'runs' }, content);
}

async function graph({ manifest, nodes }: Replay): Promise<Html> {
  if (!fitsSvg(manifest))
    return html`<p class="faint">This workflow is too large to draw here. Try <code>remand graph</code>.</p>`;
  const summary = nodes.map(({ label, status }) => `${label}: ${status}`).join(', ');
  const svg = await toSvg(manifest, { nodes });
  const isWide = Number(/width="(\d+)/.exec(svg)?.[1]) > WIDEST_GRAPH;
  return html`<div class="graph ${isWide && 'wide'}" role="img" aria-label="${summary}" tabindex="0">${raw(svg)}</div>`;
}

function stepper(links: Links, runId: string, { events, current, previous, next, position, count }: Replay): Html {
  // The fragment puts the focus back on the link, so that Enter takes step after step.
  const step = (name: string, words: string, at: number | undefined): Html =>
    at === undefined
      ? html`<span class="button off" id="${name}" tabindex="-1" role="link" aria-disabled="true">${words}</span>`
      : html`<a class="button" id="${name}" href="${links.run(runId, `?at=${at}`)}#${name}">${words}</a>`;
  const event = events.find(({ seq }) => seq === current);
  return html`<nav class="stepper" aria-label="Step through the run">
    ${step('previous', 'Previous', previous)}
    <p><span class="faint">Event ${position} of ${count}</span><br>${event && wordsOf(event)}</p>
    ${step('next', 'Next', next)}
  </nav>`;
}

function timeline(links: Links, runId: string, { events, current = 0, earlier, later }: Replay): Html {
  const address = (seq: number): string => `${links.run(runId, `?at=${seq}`)}#event-${seq}`;
  const items = events.map((event, index) => {
    const { seq, at } = event;
    const { tone, mark, quote: said } = describeEvent(event) ?? {};
    const { day, clock } = localTime(at);
    const before = events[index - 1];
    const isCurrent = seq === current;
    const output =
      isCurrent &&
      event.type === 'node-passed' &&
      event.output !== undefined &&
      valueView(event.output, links.run(runId, `/events/${seq}`));
    return html`${(!before || localTime(before.at).day !== day) && html`<li class="day">${day} ${timeZone(at)}</li>`}
      <li id="event-${seq}" class="${seq > current ? 'ahead' : ''}" aria-current="${isCurrent ? 'step' : 'false'}">
        <span class="mark ${tone}" aria-hidden="true">${mark}</span>
        <div>
          <a href="${address(seq)}">${wordsOf(event)}</a>
          ${event.type === 'request-opened' && html`<a class="aside" href="${links.request(event.requestId)}">see the request</a>`}
          ${said && quote(said, QUOTE_CHARACTERS[isCurrent ? 'current' : 'other'])}${output}
        </div>
        <time datetime="${at}">${clock}</time>
      </li>`;
  });
  const more = (seq: number | undefined, words: string): Html =>
    html`${seq !== undefined && html`<p><a href="${address(seq)}">${words}</a></p>`}`;
  return html`${more(earlier, 'Earlier events')}<ol class="timeline">${items}</ol>${more(later, 'Later events')}`;
}

function wordsOf(event: LoggedEvent): Html {
  // A terminal leaves these two to their marks, which a screen reader cannot read out.
  const verb = event.type === 'node-started' ? 'starts' : event.type === 'node-passed' && !event.kept && 'passes';
  const { person, sentence = '', aside = verb } = describeEvent(event) ?? {};
  return html`${person && html`<strong>${inline(person)}</strong> `}${inline(sentence)}${aside && html` <span class="faint">${inline(aside)}</span>`}`;
}

function valuesView(links: Links, { id, input, outputs }: Run): Html {
  const given = Object.entries({ input, ...outputs }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value]],
  );
  const parts = [...partsOf('approval', Object.fromEntries(given))];
  const whole = links.run(id, '/json');
  const shown = parts
    .slice(0, MOST_OUTPUTS)
    .map(([name, value]) => html`<details><summary>${name}</summary>${valueView(value, whole)}</details>`);
  const rest = parts.length > MOST_OUTPUTS && html`<p><a href="${whole}">All ${parts.length}, as JSON</a></p>`;
  return parts.length > 0 ? section('Input and outputs', html`${shown}${rest}`) : html``;
}
