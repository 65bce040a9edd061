import type { Command } from 'commander';
import { addBuildOptions, type BuildReportOptions, warningCount } from '../options/build.js';

export function addCheck(program: Command): void {
  addBuildOptions(program.command('check'))
    .description('find every fault in the declarations, and write nothing')
    .option('--max-warnings <count>', 'fail if there are more warnings than this', warningCount)
    .action(async (paths: string[], options: BuildReportOptions) => {
      const { check } = await import('../project/check-and-compile.js');
      await check(paths, options);
    });
}
