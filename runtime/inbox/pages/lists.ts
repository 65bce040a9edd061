import { html } from 'hono/html';
import { type Request, type Run, type RunStatus, runStatusSchema } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';
import { declineText } from '../../presentation/endings.js';
import { itemCounts } from '../../presentation/items.js';
import type { Links } from '../../presentation/links.js';
import { type TellingValue, tellingValues } from '../../presentation/telling-values.js';
import { waitRemarks } from '../../presentation/waits.js';
import type { Site } from '../environment.js';
import type { Viewer } from '../identity.js';
import type { Paged } from '../paging.js';
import { type Filter, filterForm, pager, tabs } from './filters.js';
import { layout } from './layout.js';
import { LIVE, region } from './live.js';
import { problemBadges, stoppedBadges } from './problems.js';
import { badge, type Html, inline, itemNames, KIND_NAMES, statusBadge, when } from './text.js';
import type { Row, Worklist, WorklistQuery } from './worklist.js';

export interface RunsQuery {
  id?: string;
  workflow?: string;
  status?: RunStatus;
  startedBy?: string;
  after?: string;
}

/** A row names its kind only if that is not the usual one. */
const IS_USUAL: Record<Request['kind'], boolean> = { approval: true, hold: false, budget: false, suspend: false };

const MOST_REMARKS = 3;

export function requestsPage(
  site: Site,
  viewer: Viewer,
  list: Worklist,
  query: WorklistQuery,
  workflows: readonly string[],
): Html {
  const { links } = site;
  const { rows, count } = list;
  const { workflow, after } = query;
  const all = query.all ? 'true' : undefined;
  const title = all ? 'Waiting for anyone' : 'Waiting for you';
  const within = workflow !== undefined && html` in ${inline(workflow)}`;
  const empty = html`<div class="card empty"><p><strong>Nothing ${after ? 'more ' : ''}is waiting${all ? '' : ' for you'}${within}.</strong></p>
    <p>When a run needs ${all ? 'an' : 'your'} answer, it appears here.</p></div>`;
  const values = tellingValues(rows.flatMap((row) => (row.length > 1 ? [] : row)));
  const items = rows.map((row) => (row.length > 1 ? groupRow(links, row, all) : requestRow(links, row[0], values)));
  const found = html`<p class="faint">${count.isMore && 'More than '}${counted(count.requests, 'request')}${within}, oldest first</p><ul class="rows">${items}</ul>`;
  const content = html`<div class="column">
    <div class="heading"><h1>${title}</h1>${tabs([
      ['For you', links.to('/', { workflow }), !all],
      ['For anyone', links.to('/', { all: 'true', workflow }), Boolean(all)],
    ])}</div>
    ${filterForm(links.to('/', { all }), [workflowFilter(workflow, workflows, rows.flat())], 'Filter')}
    ${region('list', html`${rows.length > 0 ? found : empty}${pager(after, list.next, (next) => links.to('/', { all, workflow, after: next }))}`)}
  </div>`;
  return layout(site, { title, viewer, tab: 'requests', live: LIVE.usually }, content);
}

/** Runs outlive their code, so the rows may have workflows that the engine does not know. */
function workflowFilter(
  value: string | undefined,
  known: readonly string[],
  rows: readonly { workflow: string }[],
): Filter {
  return {
    name: 'workflow',
    label: 'Workflow',
    value,
    suggestions: [...known, ...rows.map(({ workflow }) => workflow)],
  };
}

export function requestRows(links: Links, requests: readonly Request[]): Html {
  const values = tellingValues(requests);
  return html`<ul class="rows">${requests.map((request) => requestRow(links, request, values))}</ul>`;
}

function requestRow(links: Links, request: Request, values: ReadonlyMap<string, TellingValue[]>): Html {
  const { id, question, item, tool } = request;
  const about = tool === undefined ? item : `a call of ${tool}`;
  const telling = (values.get(id) ?? []).map(
    ({ name, text }) => html`<span><span class="faint">${inline(name)}</span> ${inline(text)}</span> `,
  );
  return html`<li><div>
      <a href="${links.request(id)}">${inline(question)}${about !== undefined && html` <span class="faint">for</span> ${inline(about)}`}</a>
      ${telling.length > 0 && html`<p class="telling">${telling}</p>`}${originOf(request)}
    </div><div class="badges">${requestBadges(request)}</div></li>`;
}

function groupRow(links: Links, row: Row, all: string | undefined): Html {
  const [first] = row;
  const keys = row.flatMap(({ item }) => item ?? []);
  const [due] = row.flatMap(({ expiresAt }) => expiresAt ?? []).sort();
  return html`<li><div>
      <a href="${links.to(`/requests/${first.id}/together`, { all })}">${inline(first.question)} <span class="faint">for</span> ${counted(row.length, 'item')}</a>
      ${keys.length > 0 && html`<p class="telling"><span>${itemNames(keys)}</span></p>`}${originOf(first)}
    </div><div class="badges">
      ${stoppedBadges(first)}${kindBadge(first)}${due && html`<span class="badge caution">First due ${when(due)}</span>`}
    </div></li>`;
}

function originOf({ workflow, runId, startedBy, openedAt }: Request): Html {
  return html`<p>${inline(workflow)} · ${inline(runId)}${startedBy && html` · from ${inline(startedBy)}`} · ${when(openedAt)}</p>`;
}

export function requestBadges(request: Request): Html {
  const { round, quorum, answers, claim, expiresAt } = request;
  return html`${stoppedBadges(request)}${kindBadge(request)}
    ${round > 1 && badge('quiet', `Round ${round}`)}
    ${quorum > 1 && badge('quiet', `${answers.length} of ${quorum} yeses`)}
    ${claim && badge('quiet', 'Claimed')}
    ${expiresAt && html`<span class="badge caution">Due ${when(expiresAt)}</span>`}`;
}

function kindBadge({ kind }: Request): Html | false {
  return !IS_USUAL[kind] && badge('news', KIND_NAMES[kind]);
}

export function runsPage(
  site: Site,
  viewer: Viewer,
  page: Paged<Run>,
  query: RunsQuery,
  workflows: readonly string[],
): Html {
  const { links } = site;
  const { after, status, ...typed } = query;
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
  const statuses = [undefined, ...runStatusSchema.options].map(
    (each) => [each ?? 'all', links.to('/runs', { ...typed, status: each }), each === status] as const,
  );
  const starters = [viewer.name, ...page.items.flatMap(({ startedBy }) => startedBy ?? [])];
  const filters: Filter[] = [
    { name: 'id', label: 'Run id', value: typed.id },
    workflowFilter(typed.workflow, workflows, page.items),
    { name: 'startedBy', label: 'Started by', value: typed.startedBy, suggestions: starters },
  ];
  const isSearch = filters.some(({ value }) => value !== undefined);
  const empty = html`<div class="card empty"><p><strong>There are no ${status} runs${isSearch && ' that match'}.</strong></p>
    ${isSearch && html`<p>Give an id or a name whole.</p>`}</div>`;
  const content = html`<div class="column">
    <div class="heading"><h1>Runs</h1>${tabs(statuses)}</div>
    ${filterForm(links.to('/runs', { status }), filters, 'Find')}
    ${region('list', html`${rows.length > 0 ? html`<ul class="rows">${rows}</ul>` : empty}${pager(after, page.next, (next) => links.to('/runs', { ...typed, status, after: next }))}`)}
  </div>`;
  return layout(site, { title: 'Runs', viewer, tab: 'runs', live: LIVE.usually }, content);
}

/** What its status leaves unsaid. */
function remarksOn(run: Run): string[] {
  const { declined, ended, ending, nodes } = run;
  const scopes =
    ended || ending ? [] : nodes.flatMap(({ label, items }) => (items ? `${label}, ${itemCounts(items)}` : []));
  return [...(declined ? [declineText(declined)] : []), ...waitRemarks(run), ...scopes].slice(0, MOST_REMARKS);
}
