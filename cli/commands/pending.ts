import type { Command } from 'commander';
import {
  addPageOptions,
  addStoreOptions,
  collect,
  type OutputOptions,
  type PageOptions,
  type StoreOptions,
} from '../options/common.js';
import { usageError } from '../process/exit.js';

interface PendingOptions extends OutputOptions, StoreOptions, PageOptions {
  for?: string;
  group?: string[];
  run?: string;
}

export function addPending(program: Command): void {
  const command = program
    .command('pending')
    .description('list open requests, oldest first')
    .option('--for <name>', 'only those that wait for this person')
    .option('--group <name>', 'a group that this person is in; repeat it for more', collect)
    .option('--run <id>', 'only those of this run');
  addStoreOptions(addPageOptions(command)).action(listPending);
}

async function listPending(options: PendingOptions): Promise<void> {
  const { workflow, run: runId, group: groups } = options;
  if (groups && options.for === undefined) throw usageError('--group describes a person, so name one with --for');
  const { printListing } = await import('../runs/read.js');
  const { command } = await import('../render/command.js');
  const { requestList } = await import('../render/listings.js');
  await printListing(options, {
    read: (engine, page) => engine.requests({ ...page, workflow, runId, for: options.for, groups }),
    render: (requests) => [
      ...requestList(requests),
      '',
      `See what one is about, and how to answer it: ${command(options, 'show', requests[0]?.id)}`,
    ],
    none: 'Nothing is waiting.',
  });
}
