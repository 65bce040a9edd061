import { resolve } from 'node:path';
import type { BuildResult } from '../../compiler/build/result.js';
import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { toGithub } from '../../compiler/diagnostics/formats/github.js';
import { toJson } from '../../compiler/diagnostics/formats/json.js';
import { toLines } from '../../compiler/diagnostics/formats/line.js';
import { DIAGNOSTIC_RULES, toSarif } from '../../compiler/diagnostics/formats/sarif.js';
import { packageJson } from '../../runtime/roots.js';
import { counted } from '../../schemas/values/text.js';
import type { BuildReportOptions } from '../options/build.js';
import { CommandError, EXIT } from '../process/exit.js';
import { print, printAside, printJson, useColour } from '../process/output.js';

/**
 * Prints what a build found, and says whether it passed. `success` gives the lines for a person after a build
 * without errors, and `fields` go beside the diagnostics in JSON.
 */
export async function reportBuild(
  { ok, diagnostics, notFound }: BuildResult,
  { json, format, maxWarnings = Number.POSITIVE_INFINITY }: BuildReportOptions,
  success: () => string[],
  fields: object = {},
): Promise<boolean> {
  if (notFound !== undefined) throw new CommandError('workflow-unknown', notFound, EXIT.usage);
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning').length;
  const errors = diagnostics.length - warnings;

  if (json || format === 'json') printJson({ ...toJson(diagnostics), ...fields });
  else if (format === 'line') for (const line of toLines(diagnostics)) print(line);
  else if (format === 'sarif') {
    const { version } = packageJson();
    printJson(toSarif(diagnostics, DIAGNOSTIC_RULES, pathInCheckout, version));
  } else {
    if (diagnostics.length > 0) {
      // Imported only when there are diagnostics, since `string-width` is slow to load.
      const { renderDiagnostics } = await import('../../compiler/diagnostics/formats/text.js');
      print(
        ...(format === 'github'
          ? toGithub(diagnostics, pathInCheckout)
          : [renderDiagnostics(diagnostics, { colour: useColour }), '']),
      );
    }
    if (ok) print(success().join('\n'));
    const counts = [errors > 0 && counted(errors, 'error'), warnings > 0 && counted(warnings, 'warning')];
    const [first] = diagnostics;
    if (first)
      print(`${counts.filter(Boolean).join(' and ')}. For an example and its fix: remand explain ${first.code}`);
  }
  if (warnings > maxWarnings)
    printAside('error', `${counted(warnings, 'warning')}, and --max-warnings is ${maxWarnings}`);
  return ok && warnings <= maxWarnings;
}

/** GitHub reads paths from the root of the checkout, wherever the job's step runs. */
export function pathInCheckout(file: string): string {
  return shownPath(process.env.GITHUB_WORKSPACE ?? '.', resolve(file));
}
