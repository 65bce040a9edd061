import type { Command } from 'commander';
import {
  addPersonOptions,
  type OutputOptions,
  type PersonOptions,
  personOf,
  type StoreOptions,
} from '../options/common.js';

export function addRetry(program: Command): void {
  const command = program
    .command('retry')
    .description('go on from nodes that threw, timed out or were interrupted')
    .argument('<run>', 'the id of a run');
  addPersonOptions(command).action(async (runId: string, options: OutputOptions & StoreOptions & PersonOptions) => {
    const { driveStoredRun } = await import('../runs/drive.js');
    await driveStoredRun(runId, options, (engine, id) => engine.retry(id, { by: personOf(options) }));
  });
}
