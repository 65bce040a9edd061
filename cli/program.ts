import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addApprove } from './commands/approve.js';
import { addCancel } from './commands/cancel.js';
import { addCheck } from './commands/check.js';
import { addCompile } from './commands/compile.js';
import { addExplain } from './commands/explain.js';
import { addGraph } from './commands/graph.js';
import { addInit } from './commands/init.js';
import { addMigrate } from './commands/migrate.js';
import { addPending } from './commands/pending.js';
import { addRefuse } from './commands/refuse.js';
import { addReply } from './commands/reply.js';
import { addResume } from './commands/resume.js';
import { addRetry } from './commands/retry.js';
import { addRun } from './commands/run.js';
import { addRuns } from './commands/runs.js';
import { addServe } from './commands/serve.js';
import { addShow } from './commands/show.js';
import { addToken } from './commands/token.js';
import { addWorker } from './commands/worker.js';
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
    .addHelpText('after', '\nNew here? Start with: remand init')
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .exitOverride()
    .configureOutput({ writeOut: (text) => print(text.trimEnd()), outputError: () => {} });

  program.commandsGroup('Write workflows:');
  addInit(program);
  addCheck(program);
  addCompile(program);
  addGraph(program);
  addExplain(program);

  program.commandsGroup('Run them:');
  addRun(program);
  addResume(program);
  addRetry(program);
  addCancel(program);
  addRuns(program);
  addShow(program);

  program.commandsGroup('Answer requests:');
  addPending(program);
  addApprove(program);
  addRefuse(program);
  addReply(program);

  program.commandsGroup('Keep them going:');
  addMigrate(program);
  addWorker(program);
  addServe(program);
  addToken(program);

  program.commandsGroup('Find out more:').helpCommand('help [command]', 'list the options of a command');

  addJsonOption(program);
  return program;
}

function addJsonOption(command: Command): void {
  if (command.commands.length === 0) command.option('--json', 'print one JSON document');
  for (const subcommand of command.commands) addJsonOption(subcommand);
}
