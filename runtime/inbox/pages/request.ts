import { html } from 'hono/html';
import type { TakenAnswer } from '../../../schemas/run/events.js';
import { isOpen, type Request } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';
import { awaits, whyNotApprover } from '../../machine/index.js';
import type { Links } from '../../presentation/links.js';
import { partsOf, SUBJECTS } from '../../presentation/subject.js';
import { byLatestRound, listed, whoMayAnswer } from '../../presentation/terms.js';
import type { Site } from '../environment.js';
import { answerForm, problemList } from '../forms/answer-form.js';
import { mostLeft } from '../forms/route-fields.js';
import type { HttpError } from '../http-error.js';
import { personOf, type Viewer } from '../identity.js';
import type { Sequel } from '../viewer-engine.js';
import type { Shown } from '../visibility.js';
import { changesView } from './changes.js';
import { typedView } from './draft.js';
import { layout } from './layout.js';
import { requestRows } from './lists.js';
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

interface RequestPage {
  request: Shown<Request>;
  /** What else waits for this person, once this request does not. */
  upNext?: Request[];
  sequel?: Sequel;
  /** An answer that was refused, or that has yet to be sent. */
  attempt?: { posted: URLSearchParams; error?: HttpError };
}

const ENDINGS: Record<Exclude<Request['state'], 'answered' | 'superseded'>, string | undefined> = {
  pending: undefined,
  claimed: undefined,
  expired: 'The deadline passed before this was decided.',
  cancelled: 'The run ended before this was decided.',
};

export function requestPage(site: Site, viewer: Viewer, { request, upNext = [], sequel, attempt }: RequestPage): Html {
  const { links } = site;
  const { question, workflow, runId, kind, item, round, withheld } = request;
  const mayAnswer = awaits(request, personOf(viewer)) && !request.claim;
  const draft = { posted: attempt?.posted, issues: attempt?.error?.details.issues ?? [] };
  const content = html`<div class="title">
      <p class="faint">${inline(workflow)} · <a href="${links.run(runId)}">${inline(runId)}</a></p>
      <h1>${inline(question)}</h1>
      ${item !== undefined && html`<p class="item">For ${itemName(item)}</p>`}
      <div class="badges">${badge('news', KIND_NAMES[kind])}${round > 1 && badge('quiet', `Round ${round}`)}${mayAnswer && html`<a class="jump" href="#answer">Go to your answer</a>`}</div>
    </div>
    ${attempt && attemptView(request, attempt, mayAnswer)}${incompatibleView(sequel?.run ?? request)}${sequel && migrationView(sequel.run)}
    <div class="split">
      <div class="stack">
        ${!mayAnswer && statusView(links, request, viewer, sequel)}
        ${upNext.length > 0 && html`<section><h2>Up next for you</h2>${requestRows(links, upNext)}</section>`}
        ${answersView(links, request)}${holdsView(request)}${notesView(request)}${changesView(request)}
        ${withheld ? notice('quiet', 'Only its approvers, the person who started the run and admins can see what this is about.') : subjectView(links, request)}
      </div>
      <div class="stack">${mayAnswer && answerForm(links, request, draft)}${section('Details', details(request))}</div>
    </div>`;
  return layout(
    site,
    { title: item === undefined ? question : `${question} · ${item}`, viewer, tab: 'requests' },
    content,
  );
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
  return notice('bad', html`<p><strong>${outcome}</strong> ${reasonOf(error)}</p>${kept}`);
}

function reasonOf({ code, message, details }: HttpError): Html | string {
  const [request, winner] = [details.request, details.request?.answers.at(-1)];
  if (code === 'request-closed' && request?.state === 'answered' && winner) {
    const kept = details.noteKept && ' Your note still goes to the step that is redone.';
    return html`${inline(winner.by)} ${verbOf(winner, request)} first.${kept}`;
  }
  // These start with a name, whose case is not ours to change.
  return code === 'not-approver' || code === 'already-answered' ? inline(`${message}.`) : sentence(message);
}

/** Why there is no form. */
function statusView(links: Links, request: Request, viewer: Viewer, sequel: Sequel | undefined): Html {
  const { state, answers, claim, runId } = request;
  const follow = html`<a href="${links.run(runId)}">Follow the run</a>`;
  if (state === 'answered') {
    const last = answers.at(-1);
    if (last?.approved && request.kind === 'budget')
      return notice(
        'caution',
        html`<strong>Sent back for one more round by ${inline(listed(answers.map(({ by }) => by)))}.</strong> ${follow}`,
      );
    if (last?.approved === false)
      return notice(
        'caution',
        html`<strong>${sequel?.declined ? 'Declined' : 'Refused'} by ${inline(last.by)}.</strong> ${follow}`,
      );
    const people = inline(listed(answers.map(({ by }) => by)));
    return notice('good', html`<strong>${last?.approved ? 'Approved' : 'Answered'} by ${people}.</strong> ${follow}`);
  }
  if (state === 'superseded') return supersededView(links, sequel, follow);
  if (state === 'cancelled' && sequel?.reason)
    return notice('quiet', html`This no longer needs an answer: ${inline(sequel.reason)}. ${follow}`);
  const ending = ENDINGS[state];
  if (ending) return notice('quiet', html`${ending} ${follow}`);
  const bar = whyNotApprover(request, personOf(viewer));
  if (bar) return notice('quiet', inline(`${bar}.`));
  if (claim)
    return notice(
      'caution',
      html`${inline(claim.by)} has claimed this, so nobody else can answer until ${exactly(claim.expiresAt)}.`,
    );
  return notice('good', 'Your part is done. This waits for other approvers.');
}

function supersededView(links: Links, sequel: Sequel | undefined, follow: Html): Html {
  const why = sequel?.reason && html`: ${inline(sequel.reason)}`;
  if (sequel?.successor) {
    const link = html`<a href="${links.request(sequel.successor)}">Go to the new request</a>`;
    return notice('caution', html`<strong>This question has changed</strong>${why}. ${link}`);
  }
  if (sequel?.run.ended || sequel?.run.ending)
    return notice('quiet', html`This no longer needs an answer${why}. ${follow}`);
  return notice(
    'caution',
    html`<strong>This question has changed</strong>${why}. Once it is asked again, this page links to the new request. ${follow}`,
  );
}

function answersView(links: Links, request: Request): Html {
  const { id, state, answers, quorum } = request;
  if (answers.length === 0) return html``;
  const items = answers.map((answer) => {
    const { by, at, note, target, items: picked, form, value = form } = answer;
    const given = value !== undefined && valueView(value, links.request(id, '/json'));
    return html`<li><p><strong>${inline(by)}</strong> ${verbOf(answer, request)}${target && html`, back to ${target}`}${picked && html`, for ${itemNames(picked)}`} <span class="faint">· ${when(at)}</span></p>${note && quote(note)}${given}</li>`;
  });
  const isShort = quorum > 1 && isOpen({ state });
  return section(
    isShort ? `${answers.length} of ${quorum} yeses so far` : 'Answers',
    html`<ul class="said">${items}</ul>`,
  );
}

function verbOf({ approved }: TakenAnswer, { kind }: Request): string {
  if (kind === 'budget') return approved ? 'allowed one more round' : 'allowed no further round';
  return approved === undefined ? 'replied' : approved ? 'said yes' : 'said no';
}

function holdsView({ holds }: Request): Html {
  const items = holds.map(({ id, description, approvers, authorisedBy }) => {
    const owner = authorisedBy
      ? `Authorised by ${authorisedBy}`
      : `For ${approvers ? listed(approvers, 'or') : 'anyone'} to authorise`;
    return html`<li><p><strong>${inline(id)}</strong> <span class="faint">· ${inline(owner)}</span></p><p>${inline(description)}</p></li>`;
  });
  return items.length > 0 ? section('Rules that hold it', html`<ul class="said">${items}</ul>`) : html``;
}

function notesView({ notes }: Request): Html {
  const items = byLatestRound(notes).map(
    ({ from, by, note, round, items: picked }) =>
      html`<li><p><strong>${inline(by ?? from)}</strong> said no${by !== null && html` at ${from}`}${picked && html`, for ${itemNames(picked)}`} <span class="faint">· round ${round}</span></p>${quote(note)}</li>`,
  );
  return items.length > 0 ? section('Earlier notes', html`<ul class="said">${items}</ul>`) : html``;
}

function subjectView(links: Links, { id, kind, subject, artifacts }: Request): Html {
  const parts = [...partsOf(kind, subject)].map(
    ([name, value]) =>
      html`${SUBJECTS[kind] === 'by label' && html`<h3>${inline(name)}</h3>`}${valueView(value, links.request(id, '/json'))}`,
  );
  const bound =
    artifacts.length > 0 &&
    html`<p class="hint">A yes covers the exact bytes of ${counted(artifacts.length, 'file')} above. If one has changed, it is not taken.</p>`;
  return section(
    'What this is about',
    parts.length > 0 ? html`${parts}${bound}` : html`<p class="faint">There is nothing more than the question.</p>`,
  );
}

function details(request: Request): Html {
  const { label, openedAt, startedBy, expiresAt, escalation, routes, needsMigration } = request;
  const budget = routes.map((route) => `${mostLeft(route)} to ${route.target}`).join(', ');
  return facts([
    ['Asked', html`${when(openedAt)}, at ${label}`],
    ['Started by', startedBy && inline(startedBy)],
    ['Approvers', inline(whoMayAnswer(request) ?? 'anyone who is signed in')],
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
