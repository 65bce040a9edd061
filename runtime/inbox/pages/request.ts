import { html } from 'hono/html';
import type { Background } from '../../../schemas/run/background.js';
import { isOpen, type Request } from '../../../schemas/run/views.js';
import { awaits, mayRecall } from '../../machine/index.js';
import { FileNames } from '../../presentation/files.js';
import type { Links } from '../../presentation/links.js';
import { peopleFacts } from '../../presentation/people.js';
import { isStopped } from '../../presentation/problems.js';
import { partsOf, partTitle, SUBJECTS } from '../../presentation/subject-parts.js';
import { answerVerb, byLatestRound, holdOwnerText, listed, whoMayAnswer } from '../../presentation/terms.js';
import type { Site } from '../environment.js';
import type { InspectedFile } from '../files.js';
import { answerForm, problemList, recallForm } from '../forms/answer-form.js';
import { mostLeft } from '../forms/route-fields.js';
import type { HttpError } from '../http-error.js';
import { personOf, type Viewer } from '../identity.js';
import type { Sequel } from '../viewer-engine.js';
import type { Shown } from '../visibility.js';
import { failedElsewhereView, soFarView } from './background.js';
import { earlierCallsView, irreversibleCallsView } from './calls.js';
import { changesView } from './changes.js';
import { typedView } from './draft.js';
import { filesView, withFilesAsNames } from './files.js';
import { layout } from './layout.js';
import { requestRows } from './lists.js';
import { LIVE, type Live, region } from './live.js';
import { delegateLink } from './operate/delegate.js';
import { outcomeView } from './outcome.js';
import { incompatibleView, migrationView } from './problems.js';
import {
  badge,
  exactly,
  facts,
  type Html,
  inline,
  itemName,
  itemNames,
  KIND_NAMES,
  notice,
  quote,
  section,
  sentence,
  when,
} from './text.js';
import { valueView } from './value.js';

export interface RequestPage {
  request: Shown<Request>;
  /** These two are absent if they could not be read. */
  background?: Background;
  files?: InspectedFile[];
  /** What else waits for this person, once this request does not. */
  upNext?: Request[];
  sequel?: Sequel;
  /** Why this person may not answer. */
  bar?: string;
  /** An answer that was refused, or that has yet to be sent. */
  attempt?: { posted: URLSearchParams; error?: HttpError };
}

const MOST_NOTES = 10;

export function requestPage(site: Site, viewer: Viewer, page: RequestPage): Html {
  const { links } = site;
  const { request, background, files = [], upNext = [], sequel, attempt } = page;
  const { question, workflow, runId, kind, item, tool, round, withheld, claim } = request;
  const person = personOf(viewer);
  const names = new FileNames(request);
  const mayAgree = awaits(request, person);
  const hasForm = !claim && (mayAgree || (isOpen(request) && mayRecall(request, person)));
  const draft = { posted: attempt?.posted, issues: attempt?.error?.details.issues ?? [] };
  const form = hasForm && (mayAgree ? answerForm : recallForm)(links, request, draft);
  const news = html`${!hasForm && outcomeView(links, request, viewer, page)}
    ${upNext.length > 0 && html`<section><h2>Up next for you</h2>${requestRows(links, upNext)}</section>`}
    ${background && failedElsewhereView(links, request, background)}${answersView(links, request)}`;
  const content = html`<div class="title">
      <p class="faint">${inline(workflow)} · <a href="${links.run(runId)}">${inline(runId)}</a></p>
      <h1>${inline(question)}</h1>
      ${item !== undefined && html`<p class="item">${tool === undefined ? html`For ${itemName(item)}` : html`For a call of <strong>${tool}</strong> <span class="faint">· ${inline(item)}</span>`}</p>`}
      <div class="badges">${badge('news', KIND_NAMES[kind])}${round > 1 && badge('quiet', `Round ${round}`)}${hasForm && html`<a class="jump" href="#answer">Go to your answer</a>`}</div>
    </div>
    ${attempt && attemptView(request, attempt, hasForm)}${incompatibleView(sequel?.run ?? request)}${sequel && migrationView(sequel.run)}
    <div class="split">
      <div class="stack">
        ${region('news', news, hasForm)}${holdsView(request)}${notesView(links, request)}${changesView(request, names)}
        ${withheld ? notice('quiet', 'Only its approvers, the person who started the run and admins can see what this is about.') : section('What this is about', subjectView(links, request, names))}
        ${irreversibleCallsView(links, request)}${filesView(links, request, files, names)}${earlierCallsView(links, request, names)}
      </div>
      <div class="stack">${background && soFarView(background)}${form}${delegateLink(links, viewer, request)}${section('Details', details(request))}</div>
    </div>`;
  const title = item === undefined ? question : `${question} · ${tool ?? item}`;
  // With a form, only the notices are updated, so that nobody approves a subject that changed while they typed.
  // Without one the whole page is, so that a form never appears beside an old subject.
  const whole = region('request', content, !hasForm);
  return layout(site, { title, viewer, tab: 'requests', live: liveOf(page) }, whole);
}

/** A page that came from a form has the only copy of what was typed, and no address at which to ask for it again. */
function liveOf({ attempt, sequel }: RequestPage): Live | undefined {
  if (attempt) return undefined;
  if (sequel?.run.ended) return LIVE.seldom;
  return sequel?.run.status === 'running' && !isStopped(sequel.run) ? LIVE.closely : LIVE.usually;
}

/** Without a form to put it back in, what was typed is shown for copying. */
function attemptView(request: Request, { posted, error }: NonNullable<RequestPage['attempt']>, hasForm: boolean): Html {
  const kept = !hasForm && typedView(posted);
  if (!error) {
    const advice = hasForm && ' It is filled in below, for you to send.';
    return notice('caution', html`<p><strong>Your answer has not been sent.</strong>${advice}</p>${kept}`);
  }
  const outcome = error.code === 'outcome-unknown' ? 'Your answer may not have arrived.' : 'Your answer was not taken.';
  const { issues = [] } = error.details;
  if (hasForm && issues.length > 0)
    return notice('bad', html`<p><strong>${outcome}</strong></p>${problemList(request, { posted, issues })}`);
  return notice('bad', html`<p><strong>${outcome}</strong> ${reasonOf(error, request)}</p>${kept}`);
}

export function reasonOf({ code, message, details }: HttpError, asked: Request): Html | string {
  const [request, winner] = [details.request, details.request?.answers.at(-1)];
  if (code === 'request-closed' && request?.state === 'answered' && winner) {
    const kept = details.noteKept && ' Your note still goes to the step that is redone.';
    return html`${inline(winner.by)} ${answerVerb(winner, request.kind)} first.${kept}`;
  }
  if (code === 'artifact-changed')
    return html`${sentence(new FileNames(asked).inMessage(message).replace(/^the yes was not taken: /, 'the file '))} Say no, to have it made again.`;
  // These start with a name, whose case is not ours to change.
  return code === 'not-approver' || code === 'already-answered' ? inline(`${message}.`) : sentence(message);
}

function answersView(links: Links, request: Request): Html {
  const { id, state, answers, quorum } = request;
  if (answers.length === 0) return html``;
  const items = answers.map((answer) => {
    const { by, onBehalfOf, at, note, target, items: picked, form, value = form } = answer;
    const given = value !== undefined && valueView(value, links.request(id, '/json'));
    return html`<li><p><strong>${inline(by)}</strong>${onBehalfOf && html`, for ${inline(onBehalfOf)},`} ${answerVerb(answer, request.kind)}${target && html`, back to ${target}`}${picked && html`, for ${itemNames(picked)}`} <span class="faint">· ${when(at)}</span></p>${note && quote(note)}${given}</li>`;
  });
  const isShort = quorum > 1 && isOpen({ state });
  return section(
    isShort ? `${answers.length} of ${quorum} yeses so far` : 'Answers',
    html`<ul class="said">${items}</ul>`,
  );
}

function holdsView({ holds }: Request): Html {
  const items = holds.map(
    (hold) =>
      html`<li><p><strong>${inline(hold.id)}</strong> <span class="faint">· ${inline(holdOwnerText(hold))}</span></p><p>${inline(hold.description)}</p></li>`,
  );
  return items.length > 0 ? section('Rules that hold it', html`<ul class="said">${items}</ul>`) : html``;
}

function notesView(links: Links, { id, notes }: Request): Html {
  const items = byLatestRound(notes)
    .slice(0, MOST_NOTES)
    .map(
      ({ from, by, note, round, items: picked }) =>
        html`<li><p><strong>${inline(by ?? from)}</strong> said no${by !== null && html` at ${from}`}${picked && html`, for ${itemNames(picked)}`} <span class="faint">· round ${round}</span></p>${quote(note)}</li>`,
    );
  const rest =
    notes.length > MOST_NOTES &&
    html`<p><a href="${links.request(id, '/json')}">All ${notes.length} notes, as JSON</a></p>`;
  return items.length > 0 ? section('Earlier notes', html`<ul class="said">${items}</ul>${rest}`) : html``;
}

export function subjectView(links: Links, request: Request, names: FileNames): Html {
  const { id, kind } = request;
  const parts = [...partsOf(kind, withFilesAsNames(request, names))].map(([name, value]) => {
    return html`${SUBJECTS[kind] === 'by label' && html`<h3>${inline(partTitle(request, name))}</h3>`}${valueView(value, links.request(id, '/json'))}`;
  });
  return parts.length > 0 ? html`${parts}` : html`<p class="faint">There is nothing more than the question.</p>`;
}

function details(request: Request): Html {
  const { label, openedAt, startedBy, expiresAt, escalation, routes, needsMigration } = request;
  const budget = routes.map((route) => `${mostLeft(route)} to ${route.target}`).join(', ');
  return facts([
    ['Asked', html`${when(openedAt)}, at ${label}`],
    ['Started by', startedBy && inline(startedBy)],
    ['Approvers', inline(whoMayAnswer(request) ?? 'anyone who is signed in')],
    ...peopleFacts(request).map(([name, fact]) => [name, inline(fact)] as const),
    ['Kickbacks left', budget],
    [
      'Escalates',
      isOpen(request) &&
        escalation?.done === false &&
        html`${when(escalation.at)}, to ${inline(listed(escalation.to))}`,
    ],
    ['Deadline', isOpen(request) && expiresAt && html`${when(expiresAt)}<br>${exactly(expiresAt)}`],
    ['Workflow', needsMigration && 'has changed: an answer is taken, and the run goes on once it is migrated'],
  ]);
}
