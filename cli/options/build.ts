import { type Command, InvalidArgumentError, Option } from 'commander';

export const FORMATS = ['text', 'json', 'github', 'sarif'] as const;

export interface BuildReportOptions {
  json?: boolean;
  format?: (typeof FORMATS)[number] | 'line';
  watch?: boolean;
  maxWarnings?: number;
}

/** What `check` and `compile` share. */
export function addBuildOptions(command: Command): Command {
  return command
    .argument('[paths...]', "declarations, folders or patterns (default: the config's include, or this folder)")
    .addOption(
      new Option('--format <format>', 'how to print the findings (default: text)')
        .choices([...FORMATS, 'line'])
        .conflicts('json'),
    )
    .option('--watch', 'do it again when a declaration, a config or a file that they import changes');
}

export function warningCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Expected a whole number of 0 or more.');
  return Number(text);
}
