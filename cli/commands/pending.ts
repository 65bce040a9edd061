import type { Command } from 'commander';
import type { Engine } from '../../runtime/engine/api.js';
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
    .description('list open requests, oldest first, and the runs that wait for something else')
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
  let waiting: string[] | undefined;
  await printListing(options, {
    async read(engine, page) {
      waiting ??= await waitingLines(engine, options);
      return engine.requests({ ...page, workflow, runId, for: options.for, groups });
    },
    render: (requests) => [
      ...requestList(requests),
      '',
      `See what one is about, and how to answer it: ${command(options, 'show', requests[0]?.id)}`,
      ...(waiting ?? []),
    ],
    none: () => (waiting?.length ? ['No request is open.', ...waiting].join('\n') : 'Nothing is waiting.'),
  });
}

/** The runs that wait for no person. They come with the first page, unless it is one person's. */
async function waitingLines(engine: Engine, options: PendingOptions): Promise<string[]> {
  const { workflow, run: runId, limit } = options;
  if (options.json || options.for !== undefined || options.after !== undefined) return [];
  const { command } = await import('../render/command.js');
  const { waitingList } = await import('../render/listings.js');
  const found =
    runId === undefined
      ? await engine.runs({ workflow, status: 'paused', limit: limit + 1 })
      : [await engine.get(runId)];
  const runs = found
    .slice(0, limit)
    .filter((run) => (run.waits.length > 0 || run.queued) && run.workflow === (workflow ?? run.workflow));
  const [first] = runs;
  const rest = `Older runs may wait for a time, a message or their turn: ${command(options, 'runs', [], '--status', 'paused')}`;
  return [
    ...(first ? ['', ...waitingList(runs), '', `See what moves one on: ${command(options, 'show', first.id)}`] : []),
    ...(found.length > limit ? ['', rest] : []),
  ];
}
