import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { counted, printable, printableLines } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';

const EXCERPT = /^.{0,800}/su;
const EXCERPT_LINES = 10;

/** Users' text behind a margin. A terminal would wrap a long line into the margin, so it is wrapped here. */
export function quoted(text: string, indent = '  ', paint: (line: string) => string = String): string[] {
  const width = Math.max((process.stdout.columns || Number.POSITIVE_INFINITY) - stringWidth(indent) - 2, 20);
  return printableLines(text.replace(/\r?\n$/, ''))
    .flatMap((line) => (line.length * 2 <= width ? [line] : wrapped(line, width)))
    .map((line) => `${indent}${colours.dim('│')}${line && ` ${paint(line)}`}`);
}

/** As `quoted`, but only the start of a long text. */
export function excerpt(text: string, indent = '  '): string[] {
  const whole = text.replace(/\r?\n$/, '');
  const start = EXCERPT.exec(whole)?.[0].split('\n', EXCERPT_LINES).join('\n') ?? '';
  const more = `${indent}… ${counted(whole.length - start.length, 'more character')}`;
  return [...quoted(start, indent), ...(start === whole ? [] : [colours.dim(more)])];
}

function wrapped(line: string, width: number): string[] {
  return Number.isFinite(width) ? wrapAnsi(line, width, { hard: true, trim: false }).split('\n') : [line];
}

/** The first lines of a long block, and how to see the rest. */
export function abridged(lines: string[], most: number, rest: string): string[] {
  if (lines.length <= most + 1) return lines;
  return [...lines.slice(0, most), colours.yellow(`  … ${counted(lines.length - most, 'more line')}; see ${rest}`)];
}

/** Rows whose cells line up. The last cell of a row is free to be long. */
export function columns(rows: readonly (readonly string[])[], indent = ''): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.slice(0, -1).entries()) {
      widths[index] = Math.max(widths[index] ?? 0, stringWidth(cell));
    }
  }
  const pad = (cell: string, index: number): string => cell + ' '.repeat((widths[index] ?? 0) - stringWidth(cell) + 2);
  return rows.map((row) => `${indent}${row.slice(0, -1).map(pad).join('')}${row.at(-1)}`.trimEnd());
}

/** Blocks of lines with a blank line between them. Empty blocks are left out. */
export function paragraphs(blocks: readonly string[][]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}

/** Puts "run" before an id, unless it is a generated one, which starts with "run-". */
export function runName(id: string): string {
  return printable(id.startsWith('run-') ? id : `run ${id}`);
}
