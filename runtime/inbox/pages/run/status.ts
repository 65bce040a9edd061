import { html } from 'hono/html';
import type { Run } from '../../../../schemas/run/views.js';
import { declineText } from '../../../presentation/endings.js';
import type { Links } from '../../../presentation/links.js';
import { placesText } from '../../../presentation/places.js';
import { queueText, waitText } from '../../../presentation/waits.js';
import { type Html, inline, notice, quote, section, sentence } from '../text.js';
import { MOST_CHARACTERS } from '../value.js';

const MOST_WAITS = 10;

/** Why the run has not begun, how it was declined, and what is left to do before it can end. */
export function endingView(links: Links, run: Run): Html {
  const { queued, declined, ending, undos } = run;
  const holder = queued?.behind !== undefined && html` <a href="${links.run(queued.behind)}">See that run</a>`;
  const owed = undos.length > 0 && html`<p>Still to undo: ${inline(placesText(undos))}.</p>`;
  return html`${queued && notice('caution', html`${inline(`This run ${queueText(queued)}.`)}${holder}`)}
    ${declined && notice('quiet', html`<p><strong>${inline(sentence(declineText(declined)))}</strong></p>${declined.note && quote(declined.note, MOST_CHARACTERS)}`)}
    ${ending ? notice('caution', html`<p><strong>This run will end as ${ending}</strong> ${whatIsLeft(run)}. It takes no more answers.</p>${owed}`) : owed && notice('quiet', owed)}`;
}

function whatIsLeft({ status, failures }: Run): string {
  if (failures.some(({ inDoubt }) => inDoubt)) return 'once someone has resolved what is in doubt';
  return status === 'failed' ? 'once it has been retried' : 'once it has cleaned up';
}

export function waitsView({ waits }: Run): Html {
  if (waits.length === 0) return html``;
  const rows = waits.slice(0, MOST_WAITS).map((wait) => html`<li>${inline(waitText(wait))}</li>`);
  const rest = waits.length > MOST_WAITS && html`<li class="faint">and ${waits.length - MOST_WAITS} more</li>`;
  return section('Waits', html`<ul class="said">${rows}${rest}</ul>`);
}
