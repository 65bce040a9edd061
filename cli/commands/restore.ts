import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { CommandError } from '../process/exit.js';
import { print, printJson } from '../process/output.js';

interface RestoreOptions extends OutputOptions, StoreOptions {
  rewindAll?: boolean;
}

export function addRestore(program: Command): void {
  const command = program
    .command('restore')
    .description('go back to a backup, keeping what cannot be taken back')
    .argument('<file>', 'a backup, or a copy of runs.db')
    .option('--rewind-all', 'also take back runs that have come to an irreversible step, which may then run again');
  addStoreOptions(command).action(restore);
}

async function restore(name: string, options: RestoreOptions): Promise<void> {
  const { backupFiles, asFileError } = await import('../store/backups.js');
  const { restoreBackup } = await import('../../runtime/stores/sqlite/backup/restore.js');
  const { describeRestoration } = await import('../render/restoration.js');
  const { file, databases } = backupFiles(name, options);
  if (!existsSync(file)) throw new CommandError('file-unavailable', `there is no backup at ${file}`);
  const restoration = asFileError(`cannot restore ${file}`, () => restoreBackup(file, databases, options));
  if (options.json) printJson({ file, ...restoration });
  else print(describeRestoration(restoration, options));
}
