import { html } from 'hono/html';
import type { Run } from '../../../../schemas/run/views.js';
import type { Links } from '../../../presentation/links.js';
import { partsOf } from '../../../presentation/subject-parts.js';
import type { Site } from '../../environment.js';
import type { Viewer } from '../../identity.js';
import type { Replay } from '../../replay/replay.js';
import type { Shown } from '../../visibility.js';
import { layout } from '../layout.js';
import { requestRows } from '../lists.js';
import { CHUNKS, LIVE, region } from '../live.js';
import { failuresView, warningsView } from '../problems.js';
import { type Html, inline, notice, section, statusBadge, when } from '../text.js';
import { valueView } from '../value.js';
import { RunAddresses, type RunQuery } from './addresses.js';
import { nodesView } from './nodes.js';
import { panelView } from './panel.js';
import { endingView, waitsView } from './status.js';
import { timelineView } from './timeline.js';

const MOST_OUTPUTS = 20;
const FEW_REQUESTS = 3;
const MOST_REQUESTS = 500;

/** The panel and the list of nodes show the moment that was picked. All else is about the run as it is now. */
export async function runPage(
  site: Site,
  viewer: Viewer,
  run: Shown<Run>,
  replay: Replay,
  query: RunQuery,
  actions: Html,
): Promise<Html> {
  const { links } = site;
  const { id, workflow, status, startedBy, startedAt, withheld } = run;
  const addresses = new RunAddresses(links, id, query);
  const heading = html`<div class="title">
      <p class="faint">${inline(workflow)} · started ${when(startedAt)}${startedBy && html` by ${inline(startedBy)}`}</p>
      <h1>${inline(id)}</h1>
      <div class="badges">${statusBadge(run)}${status === 'running' && html`<a href="${links.run(id)}">Look again</a>`}</div>
    </div>
    ${actions}${warningsView(run)}`;
  const body = html`<div class="split even">
      ${await panelView(addresses, replay)}
      <div class="stack">
        ${endingView(links, run)}${failuresView(links, run)}${requestsView(links, run)}${waitsView(run)}
        ${nodesView(addresses, replay)}
        ${section('Timeline', timelineView(addresses, replay))}
        ${withheld ? notice('quiet', 'Only the person who started this run and admins can see all its values and notes.') : valuesView(links, run)}
      </div>
    </div>`;
  const content = html`${region('heading', heading)}${CHUNKS}${region('run', body)}`;
  const stream = links.run(id, `/stream?after=${replay.seq}`);
  const live = run.ended ? undefined : withheld ? LIVE.usually : { ...LIVE.seldom, stream };
  return layout(site, { title: id, viewer, tab: 'runs', live }, content);
}

function requestsView(links: Links, { id, requests }: Run): Html {
  if (requests.length === 0) return html``;
  const isMany = requests.length > FEW_REQUESTS + 1;
  const more =
    isMany &&
    html`<details class="more"><summary>${requests.length - FEW_REQUESTS} more</summary>${requestRows(links, requests.slice(FEW_REQUESTS, MOST_REQUESTS))}
      ${requests.length > MOST_REQUESTS && html`<p><a href="${links.run(id, '/json')}">All ${requests.length}, as JSON</a></p>`}</details>`;
  return html`<section><h2>Waiting for an answer</h2>${requestRows(links, isMany ? requests.slice(0, FEW_REQUESTS) : requests)}${more}</section>`;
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
