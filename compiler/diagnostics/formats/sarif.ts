import { CODES } from '../codes.js';
import type { Annotation, Span } from '../diagnostic.js';

/** What SARIF calls a rule: the meaning of one code. */
export interface SarifRule {
  readonly id: string;
  readonly severity: Annotation['severity'];
  readonly summary: string;
  readonly help: string;
}

export const DIAGNOSTIC_RULES: readonly SarifRule[] = Object.entries(CODES).map(([id, { severity, summary }]) => ({
  id,
  severity,
  summary,
  help: `Run \`remand explain ${id}\` for an example and its fix.`,
}));

/** A SARIF 2.1.0 log. `pathOf` gives a file's path in the repository. */
export function toSarif(
  annotations: readonly Annotation[],
  meanings: readonly SarifRule[],
  pathOf: (file: string) => string,
  version: string,
): object {
  const codes = meanings.map(({ id }) => id);
  const physicalLocation = ({ file, line, column, endLine, endColumn }: Span): object => ({
    artifactLocation: { uri: pathOf(file).split('/').map(encodeURIComponent).join('/') },
    region: { startLine: line, startColumn: column, endLine, endColumn },
  });
  const rules = meanings.map(({ id, severity, summary, help }) => ({
    id,
    shortDescription: { text: summary.split('. ')[0] },
    fullDescription: { text: summary },
    help: { text: help },
    defaultConfiguration: { level: severity },
  }));
  const results = annotations.map(({ code, severity, message, witness, help, related, ...at }) => ({
    ruleId: code,
    ruleIndex: codes.indexOf(code),
    level: severity,
    message: { text: withoutLinks([message, ...witness, ...(help ? [`help: ${help}`] : [])].join('\n')) },
    locations: [{ physicalLocation: physicalLocation(at) }],
    relatedLocations: related.map((span, id) => ({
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

/** Even in a message of plain text, SARIF reads `[text](address)` as a link. */
function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}
