import type { Command } from 'commander';
import type { Engine, LoggedEvent } from '../../runtime/engine/api.js';
import { RemandError } from '../../runtime/errors.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { print, printJson } from '../process/output.js';

export function addShow(program: Command): void {
  const command = program
    .command('show')
    .description('show the timeline of a run, or one request in full')
    .argument('<run>', 'the id of a run, or of a request');
  addStoreOptions(command).action(show);
}

async function show(id: string, options: OutputOptions & StoreOptions): Promise<void> {
  const { readCurrent } = await import('../runs/read.js');
  const { requestPage, timelineLines } = await import('../render/timeline.js');
  const found = await readCurrent(
    options,
    (engine) => findRunOrRequest(engine, id),
    (item) => [item],
  );
  if (options.json) printJson(found);
  else print('events' in found ? timelineLines(found, found.events, options) : requestPage(found, options));
}

async function findRunOrRequest(engine: Engine, id: string): Promise<(Run & { events: LoggedEvent[] }) | Request> {
  try {
    return { ...(await engine.get(id)), events: await engine.events(id) };
  } catch (noRun) {
    if (!(noRun instanceof RemandError) || noRun.code !== 'run-unknown') throw noRun;
    return engine.request(id).catch((error: unknown) => {
      throw error instanceof RemandError && error.code === 'request-unknown' ? noRun : error;
    });
  }
}
