import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addCheck } from './commands/check.js';
import { addCompile } from './commands/compile.js';
import { addExplain } from './commands/explain.js';
import { print } from './output.js';

/**
 * Each file in `commands/` adds one command, and imports what is slow to load inside its action. The process ends
 * when the action does, so one that serves or watches returns only once it has been stopped.
 */
export function createProgram(): Command {
  const { version }: { version: string } = createRequire(import.meta.url)('remand/package.json');
  const program = new Command('remand')
    .description('Workflows in which every no has a home and a budget')
    .version(version)
    .exitOverride()
    .configureOutput({ writeOut: (text) => print(text.trimEnd()), outputError: () => {} });

  program.commandsGroup('Write workflows:');
  addCheck(program);
  addCompile(program);
  addExplain(program);

  program.commandsGroup('Run them:');

  program.commandsGroup('Answer requests:');

  program.commandsGroup('Keep them going:');

  addJsonOption(program);
  return program;
}

function addJsonOption(command: Command): void {
  if (command.commands.length === 0) command.option('--json', 'print one JSON document');
  for (const subcommand of command.commands) addJsonOption(subcommand);
}
