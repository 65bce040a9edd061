import { printable } from '../../../schemas/values/text.js';
import type { Annotation } from '../diagnostic.js';

/** Workflow commands, which GitHub Actions shows as annotations. `pathOf` gives a file's path in the repository. */
export function toGithub(annotations: readonly Annotation[], pathOf: (file: string) => string): string[] {
  return annotations.map(
    ({ severity, code, message, help, witness, related, file, line, column, endLine, endColumn }) => {
      // GitHub takes columns only on a single line, and counts the last one in.
      const columns = line === endLine ? { col: column, endColumn: endColumn - 1 } : {};
      const properties = Object.entries({ file: pathOf(file), line, endLine, ...columns, title: code }).map(
        ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
      );
      const others = related.map((span) => `${span.message}: ${pathOf(span.file)}:${span.line}:${span.column}`);
      const body = [message, ...witness, ...others, ...(help ? [`help: ${help}`] : [])].join('\n');
      const command = severity === 'note' ? 'notice' : severity;
      return printable(`::${command} ${properties.join(',')}::${body.replace(/[%\r\n]/g, encodeURIComponent)}`);
    },
  );
}
