import type { Command } from 'commander';
import { RemandError } from '../../runtime/errors.js';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';

export function addRetry(program: Command): void {
  const command = program
    .command('retry')
    .description('go on from nodes that threw, timed out or were interrupted')
    .argument('<run>', 'the id of a run');
  addPersonOptions(command).action(retry);
}

async function retry(runId: string, options: PersonOptions): Promise<void> {
  const { driveStoredRun } = await import('../runs/drive.js');
  const { remediesFor } = await import('../../runtime/presentation/problems.js');
  const { remedyCommand } = await import('../render/command.js');
  await driveStoredRun(runId, options, (engine, id) =>
    engine.retry(id, { by: personOf(options) }).catch(async (error: unknown) => {
      if (!(error instanceof RemandError) || error.code !== 'in-doubt') throw error;
      const run = await engine.get(id);
      const commands = run.failures
        .flatMap((failure) => remediesFor(run, failure))
        .filter(({ command }) => command === 'resolve')
        .map((remedy) => remedyCommand(remedy, options));
      throw new RemandError(error.code, `${error.message} (${commands.join(', or ')})`, error.details);
    }),
  );
}
