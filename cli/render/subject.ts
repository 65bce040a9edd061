import { structuredPatch } from 'diff';
import { isJsonObject, type Json } from '../../schemas/json.js';
import { printable } from '../../schemas/printable.js';
import type { Request } from '../../schemas/run.js';
import { colours } from '../output.js';
import { paragraphs, quoted, valueText } from './text.js';

/** Past this many changed lines a diff is slow to find and no help to read. */
const MOST_CHANGES = 2000;

export function subjectLines({ kind, subject }: Request): string[] {
  const parts = [...partsOf(kind, subject)];
  return paragraphs(parts.map(([name, text]) => [`  ${colours.dim(printable(name))}`, ...quoted(text)]));
}

/** How the subject differs from when the question was last asked. */
export function changeLines({ kind, subject, previousSubject, unchanged }: Request): string[] {
  if (previousSubject === undefined) return [];
  const [before, after] = [partsOf(kind, previousSubject), partsOf(kind, subject)];
  if (unchanged) return after.size > 0 ? [colours.yellow('  Nothing has changed since this was last asked.')] : [];
  const changed = [...new Set([...after.keys(), ...before.keys()])].filter(
    (name) => before.get(name) !== after.get(name),
  );
  return paragraphs(
    changed.map((name) => [
      `  What has changed in ${printable(name)}:`,
      ...diffLines(before.get(name) ?? '', after.get(name) ?? ''),
    ]),
  );
}

/** The text of each part of a subject, by its label. */
function partsOf(kind: Request['kind'], subject: Json): Map<string, string> {
  const parts = kind !== 'suspend' && isJsonObject(subject) ? subject : subject === null ? {} : { detail: subject };
  const texts = Object.entries(parts).map(([name, value]) => [name, valueText(value)] as const);
  return new Map(texts.filter(([name, text]) => name !== 'input' || text !== '{}\n'));
}

function diffLines(before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MOST_CHANGES });
  if (!patch) return [colours.yellow('  Too much to show as a diff.')];
  return patch.hunks.flatMap(({ lines }, index) => [
    ...(index > 0 ? [colours.dim('  ┊')] : []),
    ...lines.flatMap((line) => quoted(`${line.slice(0, 1)} ${line.slice(1)}`, '  ', paintFor(line))),
  ]);
}

function paintFor(line: string): (text: string) => string {
  if (line.startsWith('+')) return colours.green;
  return line.startsWith('-') ? colours.red : colours.dim;
}
