import { html } from 'hono/html';
import type { Request } from '../../../schemas/run/views.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import type { Links } from '../../presentation/links.js';
import { whatANoDoes } from '../../presentation/terms.js';
import { controlsView, type Draft, textarea } from './controls.js';
import { controlOf } from './form-model.js';
import { type Html, sentence } from './text.js';

const YES = { approval: 'Approve', hold: 'Let it run', budget: 'Allow one more round', suspend: 'Send reply' } as const;

export function answerForm(links: Links, request: Request, draft: Draft): Html {
  const { id, kind } = request;
  const root = controlOf(request);
  // Enter in a field presses the first button, and does nothing if that is disabled: a yes must be meant.
  return html`<form class="card answer" id="answer" method="post" action="${links.request(id, '/answer')}">
    <h2>Your answer</h2>
    <button disabled hidden></button>
    ${root && controlsView(root, draft)}
    ${kind === 'suspend' ? html`<button class="primary">${YES[kind]}</button>` : decision(request, draft)}
  </form>`;
}

function decision(request: Request, { posted, issues }: Draft): Html {
  const { kind, routes, onExhausted } = request;
  const issue = issues.find(({ path }) => path === 'note');
  const attributes = html`id="note" name="note" maxlength="${LIMITS.noteCharacters}" aria-describedby="note:help" aria-invalid="${String(Boolean(issue))}" ${issue && 'autofocus'}`;
  const goesBack =
    routes.length > 0 && (onExhausted === 'ask' || routes.some(({ kickbacksLeft }) => kickbacksLeft > 0));
  const chosen = posted.get('target') ?? routes[0]?.target;
  const targets = routes.map(
    ({ target, kickbacksLeft }) =>
      html`<label><input type="radio" name="target" value="${target}" ${target === chosen && 'checked'}>${target} <span class="faint">${kickbacksLeft} left</span></label>`,
  );
  return html`<div class="field">
      <label for="note">Note <span class="faint">needed for a no</span></label>
      ${textarea(attributes, posted.get('note') ?? '')}
      <div id="note:help">${issue && html`<p class="problem">${sentence(issue.message)}</p>`}</div>
    </div>
    ${routes.length > 1 && html`<fieldset class="field"><legend>Where a no goes</legend><div class="choices">${targets}</div></fieldset>`}
    <div class="actions">
      <button class="primary" name="decision" value="approve">${YES[kind]}</button>
      <button class="${goesBack ? '' : 'ends'}" name="decision" value="refuse" formnovalidate aria-describedby="no">${goesBack ? 'Send back' : 'Refuse'}</button>
    </div>
    <p class="hint" id="no">A no ${whatANoDoes(request)}.</p>`;
}
