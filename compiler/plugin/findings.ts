import { resolve } from 'node:path';
import type { BuildReply } from '../build/fresh-process.js';
import type { Diagnostic } from '../diagnostics/diagnostic.js';
import { renderDiagnostics } from '../diagnostics/formats/text.js';

/** What a bundler is told of a build. Each text is what the command line would print. */
export interface Findings {
  readonly error?: { readonly message: string; readonly loc?: { file: string; line: number; column: number } };
  readonly warning?: string;
  /** The files whose change calls for another build. */
  readonly sources: readonly string[];
}

export function findingsOf({ result, error, sources }: BuildReply, cwd: string): Findings {
  const { diagnostics = [], notFound } = result ?? {};
  const of = (wanted: Diagnostic['severity']): Diagnostic[] =>
    diagnostics.filter(({ severity }) => severity === wanted);
  const [errors, warnings] = [of('error'), of('warning')];
  const [first] = errors;
  const loc = first && { file: resolve(cwd, first.file), line: first.line, column: first.column - 1 };
  return {
    error: result?.ok ? undefined : { message: error ?? notFound ?? renderDiagnostics(errors), loc },
    warning: warnings.length > 0 ? renderDiagnostics(warnings) : undefined,
    // A declaration that did not load may not be among the sources.
    sources: [...new Set([...sources, ...errors.map(({ file }) => resolve(cwd, file))])],
  };
}
