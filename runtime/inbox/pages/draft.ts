import { html } from 'hono/html';
import type { Links } from '../../presentation/links.js';
import { type Html, lines, notice, quote } from './text.js';

/** An answer from a page that never reached its request: the session had ended, or the server failed. */
export interface Unsent {
  requestId: string;
  posted: URLSearchParams;
}

/** Anyone can have this page made, so it quotes only so much. The form carries all of it. */
const QUOTED_CHARACTERS = 20_000;

/** Carries the answer through another form. */
export function draftField({ posted }: Unsent): Html {
  return html`<input type="hidden" name="draft" value="${posted.toString()}">`;
}

export function unsentView(links: Links, unsent: Unsent): Html {
  return notice(
    'caution',
    html`<p><strong>Your answer was not sent.</strong> It is kept on this page.</p>${typedView(unsent.posted, QUOTED_CHARACTERS)}
      <form method="post" action="${links.request(unsent.requestId, '/draft')}">${draftField(unsent)}<button>Back to my answer</button></form>`,
  );
}

/** What was typed, for copying. */
export function typedView(posted: URLSearchParams, most?: number): Html {
  const filled = [...posted].filter(([name, text]) => text.trim() !== '' && /^(note|form|value)(\.[^:]*)?$/.test(name));
  const isProse = ([name]: [string, string]): boolean => name === 'note' || name === 'value';
  const prose = filled.filter(isProse).map(([, text]) => text.trim());
  const fields = filled
    .filter((field) => !isProse(field))
    .map(([name, text]) => `${name.replace(/^\w+\./, '')}: ${text}`);
  return html`${filled.length > 0 && html`<p>You wrote:</p>`}${prose.length > 0 && quote(prose.join('\n'), most)}
    ${fields.length > 0 && html`<pre><code>${lines(fields.join('\n'), most)}</code></pre>`}`;
}
