import { html } from 'hono/html';
import { join } from 'shlex';
import type { Failure } from '../../../schemas/run/events.js';
import type { Request, Run } from '../../../schemas/run/views.js';
import { printable } from '../../../schemas/values/text.js';
import type { Links } from '../../presentation/links.js';
import { doubtText, failureText, type Remedy, remediesFor, WARNINGS } from '../../presentation/problems.js';
import type { Shown } from '../visibility.js';
import { badge, type Html, notice, quote, sentence } from './text.js';
import { MOST_CHARACTERS, valueView } from './value.js';

/** Why a run cannot go on under the code as it is, for a row of a list. */
export function stoppedBadges({ needsMigration, incompatible }: Run | Request): Html {
  return html`${needsMigration && badge('caution', 'Needs migration')}${incompatible !== undefined && badge('caution', 'Incompatible')}`;
}

/** All that needs a person's attention in a run, for a row of a list. */
export function problemBadges(run: Run): Html {
  const warnings = [...new Set(run.warnings.map(({ code }) => code))];
  return html`${warnings.map((code) => badge('bad', `A step ${WARNINGS[code]}`))}${run.failures.some(({ inDoubt }) => inDoubt) && badge('caution', 'In doubt')}${stoppedBadges(run)}`;
}

export function incompatibleView({ incompatible }: Pick<Run, 'incompatible'>): Html {
  if (incompatible === undefined) return html``;
  return notice(
    'caution',
    html`<p><strong>The run is stopped: a stored value does not fit the workflow's schemas.</strong></p><p>${sentence(incompatible)}</p>`,
  );
}

export function migrationView({ needsMigration }: Pick<Run, 'needsMigration'>): Html {
  if (!needsMigration) return html``;
  return notice(
    'caution',
    html`The workflow has changed. This run takes answers, and goes on after <code>remand migrate</code>.`,
  );
}

export function problemsView(links: Links, run: Shown<Run>): Html {
  const warnings = run.warnings.map(({ code, label, message }) =>
    notice('bad', html`<p><strong>Warning: ${label} ${WARNINGS[code]}</strong></p>${message && quote(message)}`),
  );
  return html`${warnings}${migrationView(run)}${incompatibleView(run)}${run.failures.map((failure) => failureView(links, run, failure))}`;
}

function failureView(links: Links, run: Shown<Run>, failure: Failure): Html {
  const { label, code, message, inDoubt, returned } = failure;
  // An outline hides whether the step returned, and so which commands would be taken.
  const remedies = run.withheld ? [] : remediesFor(run, failure);
  const advice = remedies.map((remedy) => html`<p>${remedy.when}:</p><pre><code>${commandLine(remedy)}</code></pre>`);
  return notice(
    'bad',
    html`<p><strong>${inDoubt ? 'In doubt' : 'Failed'} at ${label}</strong> (${code})</p>
      ${message && quote(failureText(failure), MOST_CHARACTERS)}
      ${inDoubt && html`<p>${doubtText(failure)}</p>`}
      ${returned?.value !== undefined && html`<p>It returned:</p><div class="card">${valueView(returned.value, links.run(run.id, '/json'))}</div>`}
      ${advice}`,
  );
}

/** A run id may start with a hyphen, and must then not be read as a flag. */
function commandLine({ command, operands, flags }: Remedy): string {
  const words = operands[0]?.startsWith('-') ? [...flags, '--', ...operands] : [...operands, ...flags];
  return printable(join(['remand', command, ...words]));
}
