import { html } from 'hono/html';
import type { Request } from '../../../schemas/run/views.js';
import { type Json, same } from '../../../schemas/values/json.js';
import { counted, printable } from '../../../schemas/values/text.js';
import type { FileNames } from '../../presentation/files.js';
import type { Links } from '../../presentation/links.js';
import { type InspectedFile, imageTypeOf, PREVIEW_BYTES } from '../files.js';
import { badge, type Html, inline, lines, section } from './text.js';

const MOST_LISTED = 200;
const UNITS = ['byte', 'kilobyte', 'megabyte', 'gigabyte'];

const FAULTS: Partial<Record<InspectedFile['state'], string>> = {
  changed: 'It has changed since this was asked, so it is not shown, and a yes is not taken.',
  unreadable: 'It is gone, or this server cannot read it.',
};

export function filesView(links: Links, request: Request, files: readonly InspectedFile[], names: FileNames): Html {
  if (files.length === 0) return html``;
  const rows = files.slice(0, MOST_LISTED).map((file, index) => {
    const address = links.request(request.id, `/files/${index + 1}`);
    const [name, fault] = [inline(names.of(file)), FAULTS[file.state]];
    if (fault) return html`<li><p><strong>${name}</strong></p><p class="problem">${fault}</p></li>`;
    const earlier = names.earlierCopyOf(file);
    const moved =
      earlier && earlier.path !== file.path && html` <span class="faint">was ${inline(names.of(earlier))}</span>`;
    return html`<li><p><a href="${address}">Download ${name}</a> <span class="faint">· ${sizeText(file.size)}</span>
      ${earlier && badge('quiet', 'Unchanged')}${moved}</p>${previewOf(file, names.of(file), address)}
      <p class="hint">SHA-256 <code>${file.sha256}</code></p></li>`;
  });
  const rest = files.length > MOST_LISTED && html`<p class="faint">And ${files.length - MOST_LISTED} more.</p>`;
  return section(
    'Files',
    html`<ul class="said">${rows}</ul>${rest}
      <p class="hint">A yes covers the exact bytes of ${counted(files.length, 'file')}. If one has changed, it is not taken.</p>`,
  );
}

/** A subject in which each listed file is only its name. Its size and hash are in the list of files. */
export function withFilesAsNames({ subject, artifacts }: Request, names: FileNames): Json {
  const listed = new Map(artifacts.slice(0, MOST_LISTED).map((file) => [file.path, file]));
  return names.inValue(subject, (file) =>
    same(listed.get(file.path), file) ? names.of(file) : { ...file, path: names.of(file) },
  );
}

function previewOf(file: InspectedFile, name: string, address: string): Html {
  if (file.state === 'intact' && imageTypeOf(file))
    return html`<img class="preview" src="${address}" alt="${printable(name)}">`;
  if (!file.text) return html``;
  const cut = file.size > PREVIEW_BYTES && html`<p class="hint">This is only its first ${sizeText(PREVIEW_BYTES)}.</p>`;
  return html`<pre class="preview" tabindex="0"><code>${lines(file.text)}</code></pre>${cut}`;
}

function sizeText(bytes: number): string {
  if (bytes < 1000) return counted(bytes, 'byte');
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), UNITS.length - 1);
  return (bytes / 1000 ** power).toLocaleString('en', {
    style: 'unit',
    unit: UNITS[power],
    maximumSignificantDigits: 3,
  });
}
