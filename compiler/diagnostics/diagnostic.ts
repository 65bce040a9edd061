import { readFileSync, statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Frame } from '../../schemas/declaration/calls.js';
import type { Code } from './codes.js';
import type { Wording } from './problem.js';

/** Lines and columns count from 1, columns in UTF-16 units as editors do. The end is just past the value. */
export interface Span {
  /** From the working folder, with forward slashes. */
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
  /** The text of the first line. */
  readonly excerpt: string;
}

export interface Diagnostic extends Span {
  readonly code: Code;
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly help: string;
  /** Null for a fault of a config, or of a file that did not load. */
  readonly workflow: string | null;
  /** The node at fault first. */
  readonly labels: readonly string[];
  readonly witness: readonly string[];
  readonly related: readonly (Span & { readonly message: string })[];
}

/** What GitHub's annotations and SARIF show at a span: a diagnostic, or a change that `remand diff` found. */
export interface Annotation extends Span, Pick<Diagnostic, 'message' | 'witness' | 'related'> {
  readonly code: string;
  readonly severity: Diagnostic['severity'] | 'note';
  readonly help?: string;
}

/** A fault of a whole file, or of one position in it, rather than of a builder's argument. */
export interface FileFault extends Wording, Partial<Frame> {
  readonly file: string;
}

export function shownPath(cwd: string, file: string): string {
  return relative(cwd, file).replaceAll(sep, '/');
}

/** Without a byte order mark. A file that has gone has no text. */
export function readText(file: string): string | undefined {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(file)) : undefined;
}

/** Split as JavaScript counts lines, which is how stack frames count them. */
export function readLines(file: string): string[] {
  return (readText(file) ?? '').split(/\r\n|[\n\r\u2028\u2029]/);
}

const COMPILER_FOLDER = fileURLToPath(new URL('..', import.meta.url));

export function isUsersFrame({ file }: Frame): boolean {
  return !file.split(/[/\\]/).includes('node_modules') && !file.startsWith(COMPILER_FOLDER);
}

/** From a position to the end of the word or the string there. */
export function spanAt(cwd: string, { file, line = 1, column = 1 }: Omit<FileFault, keyof Wording>): Span {
  const excerpt = readLines(file)[line - 1] ?? '';
  const [word = ' '] = /^(?:[\p{ID_Continue}$]+|(['"]).*?\1)/u.exec(excerpt.slice(column - 1)) ?? [];
  return { file: shownPath(cwd, file), line, column, endLine: line, endColumn: column + word.length, excerpt };
}
