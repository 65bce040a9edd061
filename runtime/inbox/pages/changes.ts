import { diffWordsWithSpace } from 'diff';
import { html } from 'hono/html';
import type { Request } from '../../../schemas/run/views.js';
import { withCurrentPaths } from '../../../schemas/values/moved-files.js';
import { printable } from '../../../schemas/values/text.js';
import type { FileNames } from '../../presentation/files.js';
import { changesBetween, type PartDiff, unchangedText } from '../../presentation/subject.js';
import { type Html, inline, notice, section } from './text.js';
import { MOST_CHARACTERS } from './value.js';

const MOST_COMPARED = 10 * MOST_CHARACTERS;
const MOST_WORD_CHANGES = 20;
const TOO_MUCH = html`<p class="faint">Too much to show as a diff.</p>`;

/** How the subject differs from when the question was last asked. */
export function changesView(request: Request, names: FileNames): Html {
  const { kind, subject, previousSubject, unchanged, artifacts } = request;
  if (previousSubject === undefined) return html``;
  if (unchanged) {
    const words = unchangedText(request);
    return html`${words && notice('caution', words)}`;
  }
  if (JSON.stringify([previousSubject, subject]).length > MOST_COMPARED) return section('What changed', TOO_MUCH);
  // A file that has only moved stays out of the diff. The list of files says where it was.
  const before = withCurrentPaths(previousSubject, subject, artifacts);
  const changes = changesBetween(kind, names.inValue(before), names.inValue(subject));
  return section(
    'What changed',
    changes.map((change) => html`<h3>${inline(change.name)}</h3>${diffView(change)}`),
  );
}

function diffView({ hunks }: PartDiff): Html {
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
