import { diffWordsWithSpace } from 'diff';
import { html } from 'hono/html';
import type { Request } from '../../../schemas/run/views.js';
import { same } from '../../../schemas/values/json.js';
import { printable } from '../../../schemas/values/text.js';
import { type Change, changesBetween, partsOf } from '../../presentation/subject.js';
import { type Html, inline, notice, section } from './text.js';
import { MOST_CHARACTERS } from './value.js';

const MOST_COMPARED = 10 * MOST_CHARACTERS;
const MOST_WORD_CHANGES = 20;
const TOO_MUCH = html`<p class="faint">Too much to show as a diff.</p>`;

/** How the subject differs from when the question was last asked. */
export function changesView({ kind, subject, previousSubject, unchanged, artifacts }: Request): Html {
  if (previousSubject === undefined || (unchanged && partsOf(kind, subject).size === 0)) return html``;
  if (unchanged) {
    const moved = same(previousSubject, subject) ? '' : ' A file has a new path, and the same bytes.';
    return notice('caution', `Nothing has changed since this was last asked.${moved}`);
  }
  if (JSON.stringify([previousSubject, subject]).length > MOST_COMPARED) return section('What changed', TOO_MUCH);
  const changes = changesBetween(kind, previousSubject, subject, artifacts);
  return section(
    'What changed',
    changes.map((change) => html`<h3>${inline(change.name)}</h3>${diffView(change)}`),
  );
}

function diffView({ hunks }: Change): Html {
  if (!hunks || hunks.flat().join('').length > MOST_CHARACTERS) return TOO_MUCH;
  return html`<div class="diff">${hunks.map((hunk) => html`<div>${hunkView(hunk)}</div>`)}</div>`;
}

function hunkView(hunk: readonly string[]): Html[] {
  const partners = pairUp(hunk);
  return hunk.map((line, index) => {
    const words = marked(line.slice(1), partners.get(index)?.slice(1));
    if (line.startsWith('+')) return html`<ins>${words}</ins>`;
    return line.startsWith('-') ? html`<del>${words}</del>` : html`<span>${words}</span>`;
  });
}

/** Where as many lines were added as removed, each is taken for an edit of the one in its place. */
function pairUp(hunk: readonly string[]): Map<number, string | undefined> {
  const partners = new Map<number, string | undefined>();
  const signs = hunk.map((line) => line.charAt(0)).join('');
  for (const { index, 1: removed = '', 2: added = '' } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let line = index; line < index + removed.length; line++) {
      partners.set(line, hunk[line + added.length]).set(line + added.length, hunk[line]);
    }
  }
  return partners;
}

/** Marks the words of a line that its partner lacks. */
function marked(line: string, partner: string | undefined): (Html | string)[] {
  const parts =
    partner === undefined ? undefined : diffWordsWithSpace(partner, line, { maxEditLength: MOST_WORD_CHANGES });
  if (!parts) return [printable(line)];
  return parts
    .filter(({ removed }) => !removed)
    .map(({ added, value }) => (added ? html`<mark>${printable(value)}</mark>` : printable(value)));
}
