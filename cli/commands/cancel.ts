import type { Command } from 'commander';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';

interface CancelOptions extends PersonOptions {
  note?: string;
}

export function addCancel(program: Command): void {
  const command = program
    .command('cancel')
    .description('end a run for good, also one that has failed')
    .argument('<run>', 'the id of a run')
    .option('--note <text>', 'why, for the log');
  addPersonOptions(command).action(cancel);
}

async function cancel(runId: string, options: CancelOptions): Promise<void> {
  const { withEngine } = await import('../store/engine.js');
  const { Progress } = await import('../runs/drive.js');
  const progress = new Progress(options, await withEngine(options, { workflows: [] }, (engine) => engine.get(runId)));
  const run = await withEngine(options, { workflows: [], onEvent: progress.onEvent }, (engine) =>
    engine.cancel(runId, { by: personOf(options), note: options.note }),
  );
  progress.finish(run);
}
