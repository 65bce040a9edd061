import type { Command } from 'commander';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { print, printJson } from '../process/output.js';

export function addWebhookSecret(program: Command): void {
  const command = program
    .command('webhook-secret')
    .description('print the secret with which serve signs for a receiver')
    .argument('<url>', 'the receiver, as given to --webhook');
  addStoreOptions(command).action(async (url: string, options: OutputOptions & StoreOptions) => {
    const { secretOf } = await import('../serving/secret.js');
    const { addressOf } = await import('../serving/address.js');
    const secret = await secretOf(addressOf('the receiver', url).href, options);
    if (options.json) printJson({ secret });
    else print(secret);
  });
}
