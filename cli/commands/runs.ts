import { type Command, Option } from 'commander';
import type { RunStatus } from '../../schemas/run/views.js';
import {
  addPageOptions,
  addStoreOptions,
  type OutputOptions,
  type PageOptions,
  type StoreOptions,
} from '../options/common.js';

interface RunsOptions extends OutputOptions, StoreOptions, PageOptions {
  status?: RunStatus;
}

/** Spelt out, since reading them from the schema would make `--help` wait for zod. */
const STATUSES: readonly RunStatus[] = ['running', 'paused', 'passed', 'declined', 'failed', 'cancelled'];

export function addRuns(program: Command): void {
  const command = program
    .command('runs')
    .description('list runs, newest first')
    .addOption(new Option('--status <status>', 'only those with this status').choices(STATUSES));
  addStoreOptions(addPageOptions(command)).action(listRuns);
}

async function listRuns(options: RunsOptions): Promise<void> {
  const { printListing } = await import('../runs/read.js');
  const { runTable } = await import('../render/listings.js');
  const { workflow, status } = options;
  await printListing(options, {
    read: (engine, page) => engine.runs({ ...page, workflow, status }),
    render: runTable,
    none: () => 'No runs.',
  });
}
