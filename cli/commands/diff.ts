import { type Command, Option } from 'commander';
import type { DiffFormat } from '../diff/report.js';
import { FORMATS } from '../options/build.js';
import type { OutputOptions } from '../options/common.js';
import { EXIT, usageError } from '../process/exit.js';
import { reserveStdout } from '../process/output.js';

interface DiffOptions extends OutputOptions {
  base: string;
  allowWeaker?: boolean;
  format?: DiffFormat;
}

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('say which controls are weaker or stricter than at a commit')
    .option('--base <ref>', 'the branch, tag or commit whose manifests to compare with', 'HEAD')
    .option('--allow-weaker', 'report weaker changes, but do not fail')
    .addOption(
      new Option('--format <format>', 'how to print the changes (default: text)')
        .choices([...FORMATS, 'markdown'])
        .conflicts('json'),
    )
    .allowExcessArguments()
    .action(diff);
}

async function diff(
  { base, allowWeaker = false, json, format = 'text' }: DiffOptions,
  { args }: Command,
): Promise<void> {
  if (args.length > 0) {
    throw usageError('diff takes no path, since it compares the whole project: to name a commit, use --base');
  }
  reserveStdout();
  const { diffProject } = await import('../diff/diff.js');
  if (!(await diffProject(base, json ? 'json' : format, allowWeaker))) process.exitCode = EXIT.failed;
}
