import { html } from 'hono/html';
import type { Background } from '../../../schemas/run/background.js';
import type { NodeStatus, Request } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';
import type { Tone } from '../../presentation/event.js';
import type { Links } from '../../presentation/links.js';
import { FAILURES } from '../../presentation/problems.js';
import { badge, type Html, itemNames, notice, section } from './text.js';

const MOST_TOLD = 12;

/** In the order in which they are listed, so that a long list never hides a check that has not passed. */
const CHECKS: Record<NodeStatus, [tone: Tone, words: string]> = {
  failed: ['bad', 'Failed'],
  refused: ['bad', 'Said no'],
  waiting: ['caution', 'Said no'],
  running: ['news', 'Running'],
  pending: ['quiet', 'Not run'],
  skipped: ['quiet', 'Skipped'],
  passed: ['good', 'Passed'],
};

const GAVE: Record<Background['contributions'][number]['gave'], string> = {
  reply: 'replied',
  form: 'filled in the form and said yes',
  yes: 'said yes',
};

export function failedElsewhereView(links: Links, { runId }: Request, { failures }: Background): Html {
  if (failures.length === 0) return html``;
  const rows = failures.map(({ label, code, count }) => html`<li>${label}${forItems(count)} ${FAILURES[code]}</li>`);
  return notice(
    'caution',
    html`<p><strong>Something else in this run has failed.</strong> An answer is taken, but the run cannot pass until that is put right.</p>
      <ul class="items">${firstOf(rows)}</ul><p><a href="${links.run(runId)}">See what failed</a></p>`,
  );
}

export function soFarView({ checks, contributions }: Background): Html {
  const order = Object.keys(CHECKS);
  const ofChecks = checks
    .toSorted((one, other) => order.indexOf(one.status) - order.indexOf(other.status))
    .map(
      ({ label, status, count }) =>
        html`<li>${badge(...CHECKS[status])} the check <strong>${label}</strong>${forItems(count)}</li>`,
    );
  const ofPeople = contributions.map(
    ({ label, gave, by }) => html`<li><strong>${itemNames(by)}</strong> ${GAVE[gave]} at ${label}</li>`,
  );
  if (ofChecks.length + ofPeople.length === 0) return html``;
  return section('So far', html`<ul class="so-far">${firstOf(ofChecks)}${firstOf(ofPeople)}</ul>`);
}

function forItems(count: number): string {
  return count > 1 ? ` for ${counted(count, 'item')}` : '';
}

function firstOf(rows: readonly Html[]): Html {
  const rest = rows.length > MOST_TOLD && html`<li class="faint">and ${rows.length - MOST_TOLD} more</li>`;
  return html`${rows.slice(0, MOST_TOLD)}${rest}`;
}
