import { changesBetween, type PartDiff, unchangedText, valueText } from '../../runtime/presentation/subject.js';
import { partsOf, partTitle } from '../../runtime/presentation/subject-parts.js';
import { ANSWERED_BY } from '../../runtime/presentation/terms.js';
import { isOpen, type Request } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';
import { paragraphs, quoted } from './text.js';

export function subjectLines(request: Request): string[] {
  const parts = [...partsOf(request.kind, request.subject)];
  return paragraphs(
    parts.map(([name, value]) => [
      `  ${colours.dim(printable(partTitle(request, name)))}`,
      ...quoted(valueText(value)),
    ]),
  );
}

export function prefillLines(request: Request): string[] {
  const { kind, prefill } = request;
  if (prefill === undefined || !isOpen(request)) return [];
  const name = ANSWERED_BY[kind] === 'reply' ? 'reply' : 'form';
  return [`  ${colours.dim(`the ${name} starts from`)}`, ...quoted(valueText(prefill))];
}

/** How the subject differs from when the question was last asked. */
export function changeLines(request: Request): string[] {
  const { kind, subject, previousSubject, unchanged } = request;
  if (previousSubject === undefined) return [];
  if (unchanged) {
    const words = unchangedText(request);
    return words ? [colours.yellow(`  ${words}`)] : [];
  }
  const changes = changesBetween(kind, previousSubject, subject);
  return paragraphs(
    changes.map((change) => [`  What has changed in ${printable(change.name)}:`, ...diffLines(change)]),
  );
}

function diffLines({ hunks }: PartDiff): string[] {
  if (!hunks) return [colours.yellow('  Too much to show as a diff.')];
  return hunks.flatMap((lines, index) => [
    ...(index > 0 ? [colours.dim('  ┊')] : []),
    ...lines.flatMap((line) => quoted(`${line.slice(0, 1)} ${line.slice(1)}`, '  ', paintFor(line))),
  ]);
}

function paintFor(line: string): (text: string) => string {
  if (line.startsWith('+')) return colours.green;
  return line.startsWith('-') ? colours.red : colours.dim;
}
