import { CODES } from '../codes.js';
import type { Diagnostic, Span } from '../diagnostic.js';

/** A SARIF 2.1.0 log. `pathOf` gives a file's path in the repository. */
export function toSarif(diagnostics: readonly Diagnostic[], pathOf: (file: string) => string, version: string): object {
  const codes = Object.keys(CODES);
  const physicalLocation = ({ file, line, column, endLine, endColumn }: Span): object => ({
    artifactLocation: { uri: pathOf(file).split('/').map(encodeURIComponent).join('/') },
    region: { startLine: line, startColumn: column, endLine, endColumn },
  });
  const rules = Object.entries(CODES).map(([id, { severity, summary }]) => ({
    id,
    shortDescription: { text: summary.split('. ')[0] },
    fullDescription: { text: summary },
    help: { text: `Run \`remand explain ${id}\` for an example and its fix.` },
    defaultConfiguration: { level: severity },
  }));
  const results = diagnostics.map((diagnostic) => ({
    ruleId: diagnostic.code,
    ruleIndex: codes.indexOf(diagnostic.code),
    level: diagnostic.severity,
    message: { text: [diagnostic.message, ...diagnostic.witness, `help: ${diagnostic.help}`].join('\n') },
    locations: [{ physicalLocation: physicalLocation(diagnostic) }],
    relatedLocations: diagnostic.related.map((span, id) => ({
      id,
      message: { text: span.message },
      physicalLocation: physicalLocation(span),
    })),
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'remand', version, rules } }, columnKind: 'utf16CodeUnits', results }],
  };
}
