import { html } from 'hono/html';
import { join } from 'shlex';
import type { Failure, Place } from '../../../schemas/run/events.js';
import type { Request, Run } from '../../../schemas/run/views.js';
import { printable } from '../../../schemas/values/text.js';
import type { Links } from '../../presentation/links.js';
import { placesText, placeText } from '../../presentation/places.js';
import {
  doubtsFirst,
  doubtText,
  FAILURES,
  failureText,
  MENDS,
  type Remedy,
  remediesFor,
  WARNINGS,
} from '../../presentation/problems.js';
import type { Shown } from '../visibility.js';
import { badge, type Html, inline, notice, quote, sentence } from './text.js';
import { MOST_CHARACTERS, valueView } from './value.js';

/** A scope may have thousands of failures. The list of nodes leads to each. */
const MOST_TOLD = 5;

/** Why a run cannot go on under the code as it is, for a row of a list. */
export function stoppedBadges({ needsMigration, incompatible }: Run | Request): Html {
  return html`${needsMigration && badge('caution', 'Needs migration')}${incompatible !== undefined && badge('caution', 'Incompatible')}`;
}

/** All that needs a person's attention in a run, for a row of a list. */
export function problemBadges(run: Run): Html {
  const warnings = [...new Set(run.warnings.map(({ code }) => code))];
  return html`${warnings.map((code) => badge('bad', `A step ${WARNINGS[code]}`))}${run.failures.some(({ inDoubt }) => inDoubt) && badge('caution', 'In doubt')}${run.failures.some(({ code }) => code === 'undo-failed') && badge('bad', 'An undo failed')}${stoppedBadges(run)}`;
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

export function warningsView(run: Run): Html {
  const warnings = run.warnings
    .slice(0, MOST_TOLD)
    .map((warning) =>
      notice(
        'bad',
        html`<p><strong>Warning: ${inline(placeText(warning))} ${WARNINGS[warning.code]}</strong></p>${warning.message && quote(warning.message)}`,
      ),
    );
  return html`${warnings}${othersView('Also warned of', run.warnings)}${migrationView(run)}${incompatibleView(run)}`;
}

export function failuresView(links: Links, run: Shown<Run>): Html {
  const failures = doubtsFirst(run.failures);
  return html`${failures.slice(0, MOST_TOLD).map((failure) => failureView(links, run, failure))}${othersView('Also failed', failures)}`;
}

function othersView(words: string, all: readonly Place[]): Html {
  return html`${all.length > MOST_TOLD && notice('bad', inline(`${words}: ${placesText(all.slice(MOST_TOLD))}.`))}`;
}

function failureView(links: Links, run: Shown<Run>, failure: Failure): Html {
  const { code, message, inDoubt, returned } = failure;
  // An outline hides whether the step returned, and so which commands would be taken.
  const remedies = run.withheld ? [] : remediesFor(run, failure);
  const advice = remedies.map((remedy) => html`<p>${remedy.when}:</p><pre><code>${commandLine(remedy)}</code></pre>`);
  return notice(
    'bad',
    html`<p><strong>${inDoubt ? 'In doubt' : 'Failed'} at ${inline(placeText(failure))}:</strong> it ${FAILURES[code]}.</p>
      ${message && quote(failureText(failure), MOST_CHARACTERS)}
      ${MENDS[code] && html`<p>${MENDS[code]}</p>`}
      ${inDoubt && html`<p>${inline(doubtText(failure))}</p>`}
      ${returned?.value !== undefined && html`<p>It returned:</p><div class="card">${valueView(returned.value, links.run(run.id, '/json'))}</div>`}
      ${advice}`,
  );
}

/** A run id may start with a hyphen, and must then not be read as a flag. */
function commandLine({ command, operands, flags }: Remedy): string {
  const words = operands[0]?.startsWith('-') ? [...flags, '--', ...operands] : [...operands, ...flags];
  return printable(join(['remand', command, ...words]));
}
