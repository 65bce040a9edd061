import { html } from 'hono/html';
import type { Call, Request } from '../../../schemas/run/views.js';
import { irreversibleCallText, NOT_UNDONE } from '../../presentation/calls.js';
import type { FileNames } from '../../presentation/files.js';
import type { Links } from '../../presentation/links.js';
import { badge, type Html, inline, quote, section } from './text.js';
import { valueView } from './value.js';

/** A value of an earlier call is cut sooner than the subject, since there may be twenty of them. */
const MOST_CHARACTERS = 5000;
const MOST_CALLS = 20;

/** What the same tool was asked before, so that a second refund is not taken for the first. */
export function earlierCallsView(links: Links, { id, tool, calls }: Request, names: FileNames): Html {
  if (tool === undefined || calls === undefined) return html``;
  const whole = links.request(id, '/json');
  const rows = calls.map((call) => {
    const { key, round, input, fact, note, outputs = {} } = call;
    const result =
      Object.keys(outputs).length > 0 &&
      html`<details><summary>Result</summary>${valueView(names.inValue(outputs), whole, MOST_CHARACTERS)}</details>`;
    return html`<li><p>${outcomeOf(call)} <span class="faint">${inline(key)}${fact && `, of round ${round}: it has acted, and stands`}</span></p>
      ${valueView(input, whole, MOST_CHARACTERS)}${note && quote(note, MOST_CHARACTERS)}${result}</li>`;
  });
  return section(
    `Earlier calls of ${tool}`,
    rows.length > 0 ? html`<ul class="said">${rows}</ul>` : html`<p class="faint">There are none that stand.</p>`,
  );
}

/** What the step that is under review has done for good, so that nobody says no in the belief that this takes it back. */
export function irreversibleCallsView(links: Links, { id, irreversibleCalls = [] }: Request): Html {
  if (irreversibleCalls.length === 0) return html``;
  const whole = links.request(id, '/json');
  const rows = irreversibleCalls
    .slice(-MOST_CALLS)
    .map(
      (call) =>
        html`<li><p>${inline(irreversibleCallText(call))}</p>${valueView(call.input, whole, MOST_CHARACTERS)}</li>`,
    );
  const rest =
    irreversibleCalls.length > MOST_CALLS &&
    html`<p><a href="${whole}">All ${irreversibleCalls.length} calls, as JSON</a></p>`;
  return section(NOT_UNDONE, html`<ul class="said">${rows}</ul>${rest}`);
}

function outcomeOf({ status, by }: Call): Html {
  if (status === 'declined') return html`${badge('caution', 'Declined')}${by && html` by ${inline(by)}`}`;
  return status === 'passed' ? badge('good', 'Passed') : badge('news', 'Under way');
}
