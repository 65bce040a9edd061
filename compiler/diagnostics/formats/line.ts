import { printable } from '../../../schemas/values/text.js';
import type { Diagnostic } from '../diagnostic.js';

/** One line for each diagnostic, for an editor's problem matcher. docs/ci.md has the pattern. */
export function toLines(diagnostics: readonly Diagnostic[]): string[] {
  return diagnostics.map(({ file, line, column, severity, code, message, help }) =>
    printable(`${file}:${line}:${column}: ${severity}[${code}]: ${message} (help: ${help})`.replace(/\s*\n\s*/g, ' ')),
  );
}
