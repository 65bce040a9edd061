import type { Command } from 'commander';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';

interface CancelOptions extends PersonOptions {
  note?: string;
  abandon?: boolean;
  drive: boolean;
}

export function addCancel(program: Command): void {
  const command = program
    .command('cancel')
    .description('end a run for good, also one that has failed, and run its undos and finally steps')
    .argument('<run>', 'the id of a run')
    .option('--note <text>', 'why, for the log')
    .option('--abandon', 'call no handler: skip its undos and finally steps, and log which they were')
    .option('--no-drive', 'leave its undos and finally steps to a worker');
  addPersonOptions(command).action(cancel);
}

async function cancel(runId: string, options: CancelOptions): Promise<void> {
  const { withEngine } = await import('../store/engine.js');
  const { Progress } = await import('../runs/drive.js');
  const { note, abandon, drive } = options;
  const manifest = await withEngine(options, { workflows: [] }, (engine) => engine.manifest(runId));
  const progress = new Progress(options, manifest, runId);
  const run = await withEngine(options, { workflows: [], onEvent: progress.onEvent }, (engine) =>
    engine.cancel(runId, { by: personOf(options), note, abandon }),
  );
  // The compiler is loaded only for a run that has handlers left to call.
  if (!drive || !run.ending) return progress.finish(run);
  const { openCode } = await import('../project/open-code.js');
  const { goOn } = await import('../runs/record.js');
  progress.finish(await goOn(run, progress, 'cancellation', await openCode(options)));
}
