import type { Command } from 'commander';
import type { BuildResult } from '../../compiler/build/result.js';
import { printable } from '../../schemas/values/text.js';
import { addBuildOptions, type BuildReportOptions } from '../options/build.js';
import { EXIT } from '../process/exit.js';
import { colours, reserveStdout } from '../process/output.js';

export function addCompile(program: Command): void {
  addBuildOptions(program.command('compile'))
    .description('check, then write the typed module and the manifest of each workflow')
    .action(async (paths: string[], options: BuildReportOptions) => {
      reserveStdout();
      if (options.watch) {
        const { keepBuilding } = await import('../project/watch.js');
        return keepBuilding({ paths, write: true }, (result) => report(result, options));
      }
      const { build } = await import('../../compiler/build/build.js');
      const result = await build({ cwd: process.cwd(), paths, write: true });
      if (!(await report(result, options))) process.exitCode = EXIT.failed;
    });
}

async function report(result: BuildResult, options: BuildReportOptions): Promise<boolean> {
  const [{ reportBuild }, { shownPath }] = await Promise.all([
    import('../project/build-report.js'),
    import('../../compiler/diagnostics/diagnostic.js'),
  ]);
  const shown = (file: string): string => shownPath('.', file);
  const written = new Set(result.written);
  const lines = (): string[] =>
    result.workflows.map(({ name, files }) => {
      const own = [files.gen, files.manifest].filter((file) => written.has(file)).map(shown);
      return `${colours.green('✓')} ${colours.bold(name)}: ${own.length > 0 ? printable(`wrote ${own.join(' and ')}`) : 'up to date'}`;
    });
  return reportBuild(result, options, lines, { written: result.written.map(shown) });
}
