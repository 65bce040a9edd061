import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { counted, printable } from '../../schemas/values/text.js';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { CommandError } from '../process/exit.js';
import { print, printJson } from '../process/output.js';

interface BackupOptions extends OutputOptions, StoreOptions {
  force?: boolean;
}

export function addBackup(program: Command): void {
  const command = program
    .command('backup')
    .description('write the runs, tokens and undelivered webhooks to one file')
    .argument('<file>', 'the file to make')
    .option('--force', 'write over the file if it exists');
  addStoreOptions(command).action(backup);
}

async function backup(name: string, options: BackupOptions): Promise<void> {
  const { backupFiles, asFileError } = await import('../store/backups.js');
  const { writeBackup } = await import('../../runtime/stores/sqlite/backup/archive.js');
  const { file, databases } = backupFiles(name, options);
  if (!Object.values(databases).some(existsSync))
    throw new CommandError('database-missing', `there is no database at ${databases.runs}`);
  // A folder that is missing may be a disk that is not mounted.
  if (!existsSync(dirname(file))) throw new CommandError('file-unavailable', `there is no folder ${dirname(file)}`);
  if (!options.force && existsSync(file))
    throw new CommandError('file-exists', `${file} exists: choose another name, or write over it with --force`);

  const summary = asFileError(`cannot write the backup ${file}`, () => writeBackup(databases, file, options.force));
  const { runs, tokens, webhooks } = summary;
  const contents = `${counted(runs, 'run')}, ${counted(tokens, 'token')} and ${counted(webhooks, 'undelivered webhook')}`;
  if (options.json) printJson({ file, ...summary });
  else print(`Wrote ${contents} to ${printable(name)}.`);
}
