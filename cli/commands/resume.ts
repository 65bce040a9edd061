import type { Command } from 'commander';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';

export function addResume(program: Command): void {
  const command = program
    .command('resume')
    .description('drive a run until it pauses or ends')
    .argument('<run>', 'the id of a run');
  addStoreOptions(command).action(async (runId: string, options: OutputOptions & StoreOptions) => {
    const { driveStoredRun } = await import('../runs/drive.js');
    await driveStoredRun(runId, options, (engine, id) => engine.resume(id));
  });
}
