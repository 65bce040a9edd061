import type { Command } from 'commander';
import type { BuildResult } from '../../compiler/build/result.js';
import { messageOf } from '../../runtime/errors.js';
import { printable } from '../../schemas/values/text.js';
import { addBuildOptions, type BuildReportOptions } from '../options/build.js';
import { EXIT } from '../process/exit.js';
import { colours, printAside, reserveStdout } from '../process/output.js';
import { interruption } from '../process/signals.js';

export function addCompile(program: Command): void {
  addBuildOptions(program.command('compile'))
    .description('check, then write the typed module and the manifest of each workflow')
    .option('--watch', 'compile again when a declaration, a config or a file that they import changes')
    .action(async (paths: string[], options: BuildReportOptions & { watch?: boolean }) => {
      reserveStdout();
      if (options.watch) return keepCompiling(paths, options);
      const { build } = await import('../../compiler/build/build.js');
      const result = await build({ cwd: process.cwd(), paths, write: true });
      if (!(await report(result, options))) process.exitCode = EXIT.failed;
    });
}

async function keepCompiling(paths: string[], options: BuildReportOptions): Promise<void> {
  const { watch } = await import('../../compiler/build/watch.js');
  let first = true;
  for await (const { result, error } of watch({ paths }, interruption())) {
    try {
      if (!result) throw new Error(error);
      await report(result, options);
    } catch (thrown) {
      // Finding no workflow ends the first build as bad usage. Later it may be a rename, so the watch goes on.
      if (first && result) throw thrown;
      printAside('error', messageOf(thrown));
    }
    first = false;
    printAside('note', 'watching for changes');
  }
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
