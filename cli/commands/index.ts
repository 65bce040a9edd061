import { Command } from 'commander';
import { packageJson } from '../../runtime/roots.js';
import { print } from '../process/output.js';
import { addApprove } from './approve.js';
import { addAudit } from './audit.js';
import { addBackup } from './backup.js';
import { addCancel } from './cancel.js';
import { addCheck } from './check.js';
import { addCompile } from './compile.js';
import { addCopy } from './copy.js';
import { addDelegate } from './delegate.js';
import { addDiff } from './diff.js';
import { addExplain } from './explain.js';
import { addGraph } from './graph.js';
import { addInit } from './init.js';
import { addMigrate } from './migrate.js';
import { addPending } from './pending.js';
import { addPrune } from './prune.js';
import { addRefuse } from './refuse.js';
import { addReply } from './reply.js';
import { addResolve } from './resolve.js';
import { addRestore } from './restore.js';
import { addResume } from './resume.js';
import { addRetry } from './retry.js';
import { addRun } from './run.js';
import { addRuns } from './runs.js';
import { addSend } from './send.js';
import { addServe } from './serve.js';
import { addShow } from './show.js';
import { addToken } from './token.js';
import { addWebhookSecret } from './webhook-secret.js';
import { addWorker } from './worker.js';

/** The commands that may call users' handlers. */
export const RUNS_HANDLERS = [
  'run',
  'resume',
  'retry',
  'resolve',
  'send',
  'cancel',
  'approve',
  'refuse',
  'reply',
  'worker',
  'serve',
];

/**
 * Each file in this folder adds one command, and imports what is slow to load inside its action. The process ends
 * when the action does, so one that serves or watches returns only once it has been stopped.
 */
export function createProgram(): Command {
  const { version } = packageJson();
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
  addDiff(program);
  addGraph(program);
  addExplain(program);

  program.commandsGroup('Run them:');
  addRun(program);
  addResume(program);
  addSend(program);
  addRetry(program);
  addResolve(program);
  addCancel(program);
  addRuns(program);
  addShow(program);
  addAudit(program);

  program.commandsGroup('Answer requests:');
  addPending(program);
  addApprove(program);
  addRefuse(program);
  addReply(program);
  addDelegate(program);

  program.commandsGroup('Keep them going:');
  addMigrate(program);
  addWorker(program);
  addServe(program);
  addToken(program);
  addWebhookSecret(program);
  addBackup(program);
  addRestore(program);
  addPrune(program);
  addCopy(program);

  program.commandsGroup('Find out more:').helpCommand('help [command]', 'list the options of a command');

  addJsonOption(program);
  return program;
}

function addJsonOption(command: Command): void {
  if (command.commands.length === 0) command.option('--json', 'print one JSON document');
  for (const subcommand of command.commands) addJsonOption(subcommand);
}
