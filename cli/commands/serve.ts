import type { Command } from 'commander';
import { hostName, portNumber } from '../options/address.js';
import { addStoreOptions, collect, positiveInteger } from '../options/common.js';
import type { ServeOptions } from '../serving/serve.js';

const DEFAULT_PORT = 7363;

export function addServe(program: Command): void {
  const command = program
    .command('serve')
    .description('run the inbox, the HTTP API and a worker, until stopped')
    .option('--port <number>', 'the port; 0 picks a free one', portNumber, DEFAULT_PORT)
    .option('--host <address>', 'the address to listen on', hostName, '127.0.0.1')
    .option('--url <url>', 'where people reach the inbox, if not at that address')
    .option('--webhook <url>', 'announce requests and ended runs there; repeat it for more', collect)
    .option('--concurrency <count>', 'the most handlers that run at once', positiveInteger);
  addStoreOptions(command).action(async (options: ServeOptions) => {
    const { serve } = await import('../serving/serve.js');
    await serve(options);
  });
}
