import type { Command } from 'commander';
import type { BuildResult } from '../../compiler/build/result.js';
import { counted, printable } from '../../schemas/values/text.js';
import { addBuildOptions, type BuildReportOptions, warningCount } from '../options/build.js';
import { EXIT } from '../process/exit.js';
import { colours, reserveStdout } from '../process/output.js';

export function addCheck(program: Command): void {
  addBuildOptions(program.command('check'))
    .description('find every fault in the declarations, and write nothing')
    .option('--max-warnings <count>', 'fail if there are more warnings than this', warningCount)
    .action(async (paths: string[], options: BuildReportOptions) => {
      reserveStdout();
      if (options.watch) {
        const { keepBuilding } = await import('../project/watch.js');
        return keepBuilding({ paths, write: false }, (result) => report(result, options));
      }
      const { build } = await import('../../compiler/build/build.js');
      const result = await build({ cwd: process.cwd(), paths, write: false });
      if (!(await report(result, options))) process.exitCode = EXIT.failed;
    });
}

async function report(result: BuildResult, options: BuildReportOptions): Promise<boolean> {
  const [{ reportBuild }, { describeProof }, { shownPath }] = await Promise.all([
    import('../project/build-report.js'),
    import('../../compiler/diagnostics/formats/proof.js'),
    import('../../compiler/diagnostics/diagnostic.js'),
  ]);
  const proofs = (): string[] =>
    result.workflows.flatMap(({ name, manifest, files }) => [
      `${colours.green('✓')} ${colours.bold(name)} (${printable(shownPath('.', files.declaration))}, ${counted(manifest.nodes.length, 'node')})`,
      ...describeProof(manifest).map((line) => `  ${line}`),
    ]);
  return reportBuild(result, options, proofs);
}
