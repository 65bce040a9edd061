import { html } from 'hono/html';
import type { RequestKind } from '../../../schemas/run/events.js';
import type { Request } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import type { Issue } from '../../engine/values/parse.js';
import type { Links } from '../../presentation/links.js';
import { ANSWERED_BY, whatANoDoes } from '../../presentation/terms.js';
import { type Html, inline, sentence } from '../pages/text.js';
import { controlOf } from './controls.js';
import { controlsView, textarea } from './controls-view.js';
import { Entries } from './entries.js';
import { type Problem, problemsOf } from './problems.js';
import { mostLeft, routesView } from './route-fields.js';
import { DIGEST_FIELD } from './submit.js';

/** What a person has sent, if anything, and what was wrong with it. */
interface Draft {
  posted: URLSearchParams | undefined;
  issues: readonly Issue[];
}

const YES: Record<RequestKind, string> = {
  approval: 'Approve',
  hold: 'Let it run',
  budget: 'Allow one more round',
  suspend: 'Send reply',
};

/**
 * Enter on a control presses the first button of its form, and this one does nothing: the method `dialog` only closes
 * a dialog around the form, and there is none. It is not disabled or hidden, since a browser may then press the next.
 */
export const ENTER_TRAP = html`<button class="unseen" formmethod="dialog" formnovalidate tabindex="-1" aria-hidden="true"></button>`;

export function answerForm(links: Links, request: Request, draft: Draft): Html {
  const { id, kind, form } = request;
  const [root, entries] = [controlOf(request), new Entries(draft.posted)];
  return html`<form class="card answer" id="answer" method="post" action="${links.request(id, '/answer')}">
    ${ENTER_TRAP}
    <h2>Your answer</h2>
    <input type="hidden" name="${DIGEST_FIELD}" value="${digest(form)}">
    ${root && controlsView(root, entries, problemsOf(root, entries, draft.issues))}
    ${ANSWERED_BY[kind] === 'reply' ? html`<button class="primary">${YES[kind]}</button>` : decision(request, draft)}
  </form>`;
}

/** For a starter who may not say yes. */
export function recallForm(links: Links, request: Request, draft: Draft): Html {
  return html`<form class="card answer" id="answer" method="post" action="${links.request(request.id, '/answer')}">
    ${ENTER_TRAP}
    <h2>Recall this</h2>
    <p class="hint">You started this run, so you may say no here. A yes is for its approvers.</p>
    ${decision(request, draft, false)}
  </form>`;
}

/** What was wrong with an answer, by the labels of its fields and with a link to each. */
export function problemList(request: Request, { posted, issues }: Draft): Html {
  return problemRows(problemsOf(controlOf(request), new Entries(posted), issues));
}

export function problemRows(problems: readonly Problem[]): Html {
  const rows = problems.map(
    ({ key, title, words }) =>
      html`<li>${title && html`${key ? html`<a href="#${encodeURIComponent(key)}">${inline(title)}</a>` : title}: `}${words}</li>`,
  );
  return html`<ul class="items">${rows}</ul>`;
}

function decision(request: Request, { posted, issues }: Draft, mayAgree = true): Html {
  const { kind, routes, onExhausted, final } = request;
  const issue = issues.find(({ path }) => path === 'note');
  const attributes = html`id="note" name="note" maxlength="${LIMITS.noteCharacters}" aria-describedby="note:help" aria-invalid="${String(Boolean(issue))}" ${issue && 'autofocus'}`;
  const goesBack = routes.length > 0 && (onExhausted === 'ask' || routes.some((route) => mostLeft(route) > 0));
  const no = goesBack ? 'Send back' : final === 'decline' || onExhausted === 'decline' ? 'Decline' : 'Refuse';
  return html`<div class="field">
      <label for="note">Note <span class="faint">needed for a no</span></label>
      ${textarea(attributes, posted?.get('note') ?? '')}
      <div id="note:help">${issue && html`<p class="problem">${sentence(issue.message)}</p>`}</div>
    </div>
    ${routesView(request, posted, issues)}
    <div class="actions" id="decision" tabindex="-1">
      ${mayAgree && html`<button class="primary" name="decision" value="approve">${YES[kind]}</button>`}
      <button class="${goesBack ? '' : 'ends'}" name="decision" value="refuse" formnovalidate aria-describedby="no">${no}</button>
    </div>
    <p class="hint" id="no">A no ${whatANoDoes(request)}.</p>`;
}
