import { printable } from '../../../schemas/values/text.js';
import type { Diagnostic } from '../diagnostic.js';

/** Workflow commands, which GitHub Actions shows as annotations. `pathOf` gives a file's path in the repository. */
export function toGithub(diagnostics: readonly Diagnostic[], pathOf: (file: string) => string): string[] {
  return diagnostics.map(
    ({ severity, code, message, help, witness, related, file, line, column, endLine, endColumn }) => {
      // GitHub takes columns only on a single line, and counts the last one in.
      const columns = line === endLine ? { col: column, endColumn: endColumn - 1 } : {};
      const properties = Object.entries({ file: pathOf(file), line, endLine, ...columns, title: code }).map(
        ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
      );
      const others = related.map((span) => `${span.message}: ${pathOf(span.file)}:${span.line}:${span.column}`);
      const body = [message, ...witness, ...others, `help: ${help}`].join('\n');
      return printable(`::${severity} ${properties.join(',')}::${body.replace(/[%\r\n]/g, encodeURIComponent)}`);
    },
  );
}
