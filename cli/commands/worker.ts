import type { Command } from 'commander';
import { addStoreOptions, type OutputOptions, positiveInteger, type StoreOptions } from '../options/common.js';
import { print, printAside, printJson } from '../process/output.js';
import { interruption } from '../process/signals.js';

interface WorkerOptions extends OutputOptions, StoreOptions {
  concurrency?: number;
}

export function addWorker(program: Command): void {
  const command = program
    .command('worker')
    .description('drive whatever becomes ready and fire deadlines, until stopped')
    .option('--concurrency <count>', 'the most handlers that run at once', positiveInteger);
  addStoreOptions(command).action(work);
}

async function work(options: WorkerOptions): Promise<void> {
  const { withEngine } = await import('../store/engine.js');
  const { openCode } = await import('../project/open-code.js');
  const { namesOf } = await import('../project/names.js');
  const { workerLog } = await import('../render/event.js');
  const { listed } = await import('../../runtime/presentation/terms.js');
  const loaded = await (await openCode(options)).toDriveAll();
  const names = namesOf(loaded.workflows);
  const signal = interruption();
  const onEvent = workerLog(options);

  await withEngine(options, { ...loaded, concurrency: options.concurrency, onEvent, create: true }, (engine) => {
    printAside('note', `working on ${listed(names)}; press Ctrl-C to stop`);
    return engine.work({ signal, onError: ({ message }) => printAside('warning', message) });
  });
  if (options.json) printJson({ workflows: names, stoppedBy: signal.reason });
  else print('Stopped.');
}
