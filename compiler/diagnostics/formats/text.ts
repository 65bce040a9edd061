import picocolors from 'picocolors';
import stringWidth from 'string-width';
import { printable } from '../../../schemas/values/text.js';
import type { Diagnostic, Span } from '../diagnostic.js';

type Paint = (text: string) => string;

/** How much of a long line is shown on each side of the start of a span. */
const CONTEXT = 120;

/** Diagnostics with their code frames, safe to print at a terminal. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], { colour = false } = {}): string {
  const { red, yellow, cyan, bold } = picocolors.createColors(colour);
  return diagnostics
    .map((diagnostic) => {
      const { severity, code, message, help, witness, related } = diagnostic;
      const paint = severity === 'error' ? red : yellow;
      const gutter = Math.max(...[diagnostic, ...related].map(({ line }) => String(line).length));
      const notes = [...witness, `help: ${help}`];
      return [
        `${bold(paint(`${severity}[${code}]`))}${bold(`: ${oneLine(message)}`)}`,
        ...frame(diagnostic, gutter, cyan, (width) => paint('^'.repeat(width))),
        ...related.flatMap((span) =>
          frame(span, gutter, cyan, (width) => cyan(`${'-'.repeat(width)} ${oneLine(span.message)}`)),
        ),
        ...notes.map((note) => `${' '.repeat(gutter)} ${cyan('=')} ${oneLine(note)}`),
      ].join('\n');
    })
    .join('\n\n');
}

function frame(span: Span, gutter: number, paint: Paint, underline: (width: number) => string): string[] {
  const { file, line, column, endLine, endColumn, excerpt } = span;
  const start = column - 1;
  const [from, to] = [Math.max(0, start - CONTEXT), start + CONTEXT];
  const before = `${from > 0 ? '…' : ''}${oneLine(excerpt.slice(from, start))}`;
  const marked = oneLine(excerpt.slice(start, endLine === line ? Math.min(endColumn - 1, to) : to));
  const rest = `${oneLine(excerpt.slice(start, to))}${excerpt.length > to ? '…' : ''}`;
  const margin = ' '.repeat(gutter);
  return [
    `${margin} ${paint('┌─')} ${oneLine(file)}:${line}:${column}`,
    `${paint(`${String(line).padStart(gutter)} │`)} ${before}${rest}`.trimEnd(),
    `${margin} ${paint('│')} ${' '.repeat(stringWidth(before))}${underline(Math.max(1, stringWidth(marked)))}`,
  ];
}

function oneLine(text: string): string {
  return printable(text.replaceAll('\t', '    '));
}
