import { html } from 'hono/html';
import type { Background } from '../../../schemas/run/background.js';
import type { Request, Run } from '../../../schemas/run/views.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { counted } from '../../../schemas/values/text.js';
import { awaits } from '../../machine/index.js';
import { FileNames } from '../../presentation/files.js';
import type { Links } from '../../presentation/links.js';
import type { Site } from '../environment.js';
import { ENTER_TRAP } from '../forms/answer-form.js';
import { textarea } from '../forms/controls-view.js';
import type { HttpError } from '../http-error.js';
import { personOf, type Viewer } from '../identity.js';
import type { Paged } from '../paging.js';
import type { Shown } from '../visibility.js';
import { failedElsewhereView } from './background.js';
import { pager } from './filters.js';
import { layout } from './layout.js';
import { requestBadges } from './lists.js';
import { runText } from './outcome.js';
import { reasonOf, subjectView } from './request.js';
import { type Html, inline, itemNames, notice, quote } from './text.js';

export interface TogetherQuery {
  all?: boolean;
  after?: string;
  /** Every box starts ticked. */
  ticked?: boolean;
}

export interface ItemApproval {
  request: Shown<Request>;
  /** Absent if the yes was taken. */
  error?: HttpError;
}

export interface TogetherPage {
  /** Any request of the group, open or closed. */
  anchor: Shown<Request>;
  items: Paged<Shown<Request>>;
  query: TogetherQuery;
  background?: Background;
  sent?: { outcomes: ItemApproval[]; note: string | undefined; run: Run };
}

/** Nobody approves what the page has not shown whole. */
const LARGEST_SUBJECT = 5000;

export function fitsTogether({ kind, form, subject }: Request): boolean {
  return kind === 'approval' && !form && JSON.stringify(subject).length <= LARGEST_SUBJECT;
}

/** The open requests of one node's items. It does not keep itself current, since all of it is about to be approved. */
export function togetherPage(site: Site, viewer: Viewer, page: TogetherPage): Html {
  const { links } = site;
  const { anchor, items, query, background, sent } = page;
  const { id, question, workflow, runId } = anchor;
  const all = query.all ? 'true' : undefined;
  const address = (more: Record<string, string | undefined>): string =>
    links.to(`/requests/${id}/together`, { all, after: query.after, ...more });
  const mayTick = (request: Request): boolean =>
    awaits(request, personOf(viewer)) && !request.claim && fitsTogether(request);
  const cards = items.items.map((request) => itemView(links, request, mayTick(request), query.ticked));
  const ticks = items.items.filter(mayTick).length;
  // A note that has been sent with some yeses is not offered for the next ones.
  const note = sent?.outcomes.every(({ error }) => error) ? (sent.note ?? '') : '';
  const form = html`<form class="stack" method="post" action="${address({})}">${ENTER_TRAP}
    <p class="onward"><a href="${address({ ticked: 'true' })}">Tick all ${ticks}</a><a href="#answer">Go to your answer</a></p>
    ${cards}
    <div class="card answer" id="answer">
      <div class="field"><label for="note">Note <span class="faint">goes with each yes</span></label>
        ${textarea(html`id="note" name="note" maxlength="${LIMITS.noteCharacters}"`, note)}</div>
      <div class="actions"><button class="primary">Approve the ticked items</button></div>
      <p class="hint">Each gets an answer of its own. To say no to one, open it.</p>
    </div></form>`;
  const done = html`<div class="card empty"><p><strong>No ${sent || query.after ? 'more ' : ''}items wait${all ? '' : ' for you'} here.</strong></p>
    <p><a href="${links.to('/')}">Back to the inbox</a></p></div>`;
  const content = html`<div class="column">
    <div class="title"><p class="faint">${inline(workflow)} · <a href="${links.run(runId)}">${inline(runId)}</a></p><h1>${inline(question)}</h1></div>
    ${sent && sentView(links, sent)}${background && failedElsewhereView(links, anchor, background)}
    ${ticks > 0 ? form : cards.length > 0 ? cards : done}
    ${pager(query.after, items.next, (after) => address({ after }))}
  </div>`;
  return layout(site, { title: question, viewer, tab: 'requests' }, content);
}

function itemView(links: Links, request: Shown<Request>, mayTick: boolean, isTicked: boolean | undefined): Html {
  const { id, artifacts, notes, withheld } = request;
  const name = inline(nameOf(request));
  const box = html`<label><input type="checkbox" name="request" value="${id}" ${isTicked && 'checked'}>${name}</label>`;
  const last = notes.at(-1);
  const names = new FileNames(request);
  const files = artifacts.map(
    (file, index) =>
      html`<p><a href="${links.request(id, `/files/${index + 1}`)}">Download ${inline(names.of(file))}</a></p>`,
  );
  const body = fitsTogether(request)
    ? html`${last && html`<p class="faint">${inline(last.by ?? last.from)} said no in round ${last.round}:</p>${quote(last.note, LARGEST_SUBJECT)}`}${subjectView(links, request, names)}${files}`
    : html`<p class="faint">This one is answered on its own page.</p>`;
  return html`<section class="card item-card"><div class="heading"><h2>${mayTick ? box : name}</h2>
      <div class="badges">${requestBadges(request)}<a href="${links.request(id)}">Open<span class="unseen"> ${name}</span></a></div>
    </div>${!withheld && body}</section>`;
}

function sentView(links: Links, { outcomes, run }: NonNullable<TogetherPage['sent']>): Html {
  if (outcomes.length === 0) return notice('bad', 'Nothing was ticked, so nothing was approved.');
  const taken = outcomes.flatMap(({ request, error }) => (error ? [] : nameOf(request)));
  const refused = outcomes.flatMap(({ request, error }) =>
    error
      ? [
          html`<li><a href="${links.request(request.id)}">${inline(nameOf(request))}</a>: ${reasonOf(error, request)}</li>`,
        ]
      : [],
  );
  const good = html`<p><strong>You said yes to ${counted(taken.length, 'item')}:</strong> ${itemNames(taken)}.</p>
    <p>${runText(run)} <a href="${links.run(run.id)}">Follow the run</a></p>`;
  const bad = html`<p><strong>Your yes was not taken for ${counted(refused.length, 'item')}.</strong></p><ul class="items">${refused}</ul>`;
  return html`${refused.length > 0 && notice('bad', bad)}${taken.length > 0 && notice('good', good)}`;
}

/** An outline has no key. */
function nameOf({ item, id }: Request): string {
  return item ?? `Request ${id}`;
}
