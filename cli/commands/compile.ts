import type { Command } from 'commander';
import { addBuildOptions, type BuildReportOptions } from '../options/build.js';

export function addCompile(program: Command): void {
  addBuildOptions(program.command('compile'))
    .description('check, then write the typed module and the manifest of each workflow')
    .action(async (paths: string[], options: BuildReportOptions) => {
      const { compile } = await import('../project/check-and-compile.js');
      await compile(paths, options);
    });
}
