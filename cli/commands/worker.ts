import type { Command } from 'commander';
import { hostName, portNumber } from '../options/address.js';
import { addStoreOptions, type OutputOptions, positiveInteger, type StoreOptions } from '../options/common.js';
import { usageError } from '../process/exit.js';
import { print, printAside, printJson } from '../process/output.js';
import { interruption } from '../process/signals.js';

interface WorkerOptions extends OutputOptions, StoreOptions {
  concurrency?: number;
  port?: number;
  host?: string;
}

export function addWorker(program: Command): void {
  const command = program
    .command('worker')
    .description('drive whatever becomes ready and fire deadlines, until stopped')
    .option('--concurrency <count>', 'the most handlers that run at once', positiveInteger)
    .option('--port <number>', 'answer /healthz and /readyz on this port', portNumber)
    .option('--host <address>', 'with --port, the address to listen on (default: 127.0.0.1)', hostName);
  addStoreOptions(command).action(work);
}

async function work(options: WorkerOptions): Promise<void> {
  const { port, host = '127.0.0.1' } = options;
  if (options.host !== undefined && port === undefined) throw usageError('--host needs --port');
  const { withEngine } = await import('../store/engine.js');
  const { openCode } = await import('../project/open-code.js');
  const { namesOf } = await import('../project/names.js');
  const { WorkerLog } = await import('../render/worker-log.js');
  const { listed } = await import('../../runtime/presentation/terms.js');
  const loaded = await (await openCode(options)).toDriveAll();
  const names = namesOf(loaded.workflows);
  const signal = interruption();
  const { onEvent, flush } = new WorkerLog(options, loaded.workflows);

  await withEngine(options, { ...loaded, concurrency: options.concurrency, onEvent, create: true }, async (engine) => {
    const close =
      port === undefined
        ? undefined
        : await (await import('../serving/health.js')).serveHealth(engine, signal, { host, port });
    printAside('note', `working on ${listed(names)}; press Ctrl-C to stop`);
    await engine.work({ signal, onError: ({ message }) => printAside('warning', message) });
    // A process that is seeing an irreversible step out is alive, and must not look dead.
    await engine.close();
    await close?.();
  }).finally(flush);
  if (options.json) printJson({ workflows: names, stoppedBy: signal.reason });
  else print('Stopped.');
}
