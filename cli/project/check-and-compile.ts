import { build } from '../../compiler/build/build.js';
import type { BuildResult } from '../../compiler/build/result.js';
import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { describeProof } from '../../compiler/diagnostics/formats/proof.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { BuildReportOptions } from '../options/build.js';
import { EXIT } from '../process/exit.js';
import { withoutExit } from '../process/loading.js';
import { colours, reserveStdout } from '../process/output.js';
import { reportBuild } from './build-report.js';

export function check(paths: string[], options: BuildReportOptions): Promise<void> {
  return buildAndReport({ paths, write: false }, options, (result) =>
    reportBuild(result, options, () => proofLines(result)),
  );
}

export function compile(paths: string[], options: BuildReportOptions): Promise<void> {
  return buildAndReport({ paths, write: true }, options, (result) =>
    reportBuild(result, options, () => writtenLines(result), { written: result.written.map(shown) }),
  );
}

/** `report` says whether the build passed. */
async function buildAndReport(
  request: { paths: string[]; write: boolean },
  { watch }: BuildReportOptions,
  report: (result: BuildResult) => Promise<boolean>,
): Promise<void> {
  reserveStdout();
  if (watch) return (await import('./watch.js')).keepBuilding(request, report);
  const result = await withoutExit(() => build({ cwd: process.cwd(), ...request }));
  if (!(await report(result))) process.exitCode = EXIT.failed;
}

function proofLines({ workflows }: BuildResult): string[] {
  return workflows.flatMap(({ name, manifest, files }) => [
    `${passed(name)} (${printable(shown(files.declaration))}, ${counted(manifest.nodes.length, 'node')})`,
    ...describeProof(manifest).map((line) => `  ${line}`),
  ]);
}

function writtenLines(result: BuildResult): string[] {
  const written = new Set(result.written);
  return result.workflows.map(({ name, files }) => {
    const own = [files.gen, files.manifest].filter((file) => written.has(file)).map(shown);
    return `${passed(name)}: ${own.length > 0 ? printable(`wrote ${own.join(' and ')}`) : 'up to date'}`;
  });
}

function passed(name: string): string {
  return `${colours.green('✓')} ${colours.bold(name)}`;
}

function shown(file: string): string {
  return shownPath('.', file);
}
