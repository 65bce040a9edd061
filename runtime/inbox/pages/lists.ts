import { html } from 'hono/html';
import { type Request, type Run, type RunStatus, runStatusSchema } from '../../../schemas/run/views.js';
import { declineText } from '../../presentation/endings.js';
import { itemCounts } from '../../presentation/items.js';
import type { Links } from '../../presentation/links.js';
import { waitRemarks } from '../../presentation/waits.js';
import type { Paged } from '../api/contract.js';
import type { Site } from '../environment.js';
import type { Viewer } from '../identity.js';
import { layout } from './layout.js';
import { problemBadges, stoppedBadges } from './problems.js';
import { badge, type Html, inline, KIND_NAMES, statusBadge, when } from './text.js';

/** A row names its kind only if that is not the usual one. */
const IS_USUAL: Record<Request['kind'], boolean> = { approval: true, hold: false, budget: false, suspend: false };

const MOST_REMARKS = 3;

export function requestsPage(
  site: Site,
  viewer: Viewer,
  page: Paged<Request>,
  query: { all?: boolean; after?: string },
): Html {
  const { links } = site;
  const all = query.all ? 'true' : undefined;
  const title = all ? 'Waiting for anyone' : 'Waiting for you';
  const empty = html`<div class="card empty"><p><strong>Nothing ${query.after ? 'more ' : ''}is waiting${all ? '' : ' for you'}.</strong></p>
    <p>When a run needs ${all ? 'an' : 'your'} answer, it appears here.</p></div>`;
  const content = html`<div class="column">
    <div class="heading"><h1>${title}</h1>${tabs([
      ['For you', links.to('/'), !all],
      ['For anyone', links.to('/', { all: 'true' }), Boolean(all)],
    ])}</div>
    ${page.items.length > 0 ? requestRows(links, page.items) : empty}
    ${pager(query.after, page.next, (after) => links.to('/', { all, after }))}
  </div>`;
  return layout(site, { title, viewer, tab: 'requests' }, content);
}

export function requestRows(links: Links, requests: readonly Request[]): Html {
  const rows = requests.map((request) => {
    const { id, question, workflow, runId, item, round, kind, quorum, answers, expiresAt, claim, startedBy } = request;
    return html`<li><div>
        <a href="${links.request(id)}">${inline(question)}${item !== undefined && html` <span class="faint">for</span> ${inline(item)}`}</a>
        <p>${inline(workflow)} · ${inline(runId)}${startedBy && html` · from ${inline(startedBy)}`} · ${when(request.openedAt)}</p>
      </div><div class="badges">
        ${stoppedBadges(request)}${!IS_USUAL[kind] && badge('news', KIND_NAMES[kind])}
        ${round > 1 && badge('quiet', `Round ${round}`)}
        ${quorum > 1 && badge('quiet', `${answers.length} of ${quorum} yeses`)}
        ${claim && badge('quiet', 'Claimed')}
        ${expiresAt && html`<span class="badge caution">Due ${when(expiresAt)}</span>`}
      </div></li>`;
  });
  return html`<ul class="rows">${rows}</ul>`;
}

export function runsPage(
  site: Site,
  viewer: Viewer,
  page: Paged<Run>,
  query: { status?: RunStatus; after?: string },
): Html {
  const { links } = site;
  const rows = page.items.map((run) => {
    const { id, workflow, startedBy, updatedAt, damaged } = run;
    return html`<li><div>
        <a href="${links.run(id)}">${inline(id)}</a>
        <p>${inline(workflow)}${startedBy && html` · from ${inline(startedBy)}`}${updatedAt && html` · ${when(updatedAt)}`}</p>
        ${remarksOn(run).map((remark) => html`<p>${inline(remark)}</p>`)}
      </div><div class="badges">
        ${problemBadges(run)}${damaged ? badge('bad', 'Damaged') : statusBadge(run)}
      </div></li>`;
  });
  const filters = [undefined, ...runStatusSchema.options].map(
    (status) => [status ?? 'all', links.to('/runs', { status }), status === query.status] as const,
  );
  const empty = html`<div class="card empty"><p><strong>There are no ${query.status} runs.</strong></p></div>`;
  const content = html`<div class="column">
    <div class="heading"><h1>Runs</h1>${tabs(filters)}</div>
    ${rows.length > 0 ? html`<ul class="rows">${rows}</ul>` : empty}
    ${pager(query.after, page.next, (after) => links.to('/runs', { status: query.status, after }))}
  </div>`;
  return layout(site, { title: 'Runs', viewer, tab: 'runs' }, content);
}

/** What its status leaves unsaid. */
function remarksOn(run: Run): string[] {
  const { declined, ended, ending, nodes } = run;
  const scopes =
    ended || ending ? [] : nodes.flatMap(({ label, items }) => (items ? `${label}, ${itemCounts(items)}` : []));
  return [...(declined ? [declineText(declined)] : []), ...waitRemarks(run), ...scopes].slice(0, MOST_REMARKS);
}

function tabs(choices: readonly (readonly [name: string, address: string, isCurrent: boolean])[]): Html {
  const items = choices.map(
    ([name, address, isCurrent]) => html`<a href="${address}" aria-current="${String(isCurrent)}">${name}</a>`,
  );
  return html`<nav class="tabs" aria-label="Filter">${items}</nav>`;
}

function pager(after: string | undefined, next: string | undefined, address: (after?: string) => string): Html {
  if (after === undefined && next === undefined) return html``;
  return html`<nav class="pager" aria-label="Pages">
    ${after !== undefined && html`<a class="button" href="${address()}">First page</a>`}
    ${next !== undefined && html`<a class="button" rel="next" href="${address(next)}">Next page</a>`}
  </nav>`;
}
