import type { Command } from 'commander';
import type { Engine, LoggedEvent } from '../../runtime/engine/api.js';
import { RemandError } from '../../runtime/errors.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { print, printJson } from '../process/output.js';

type Found = { shown: Run & { events: LoggedEvent[] }; manifest: Manifest } | { shown: Request; manifest?: undefined };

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
    ({ shown }) => [shown],
  );
  if (options.json) printJson(found.shown);
  else if (found.manifest) print(timelineLines(found.shown, found.manifest, found.shown.events, options));
  else print(requestPage(found.shown, options));
}

async function findRunOrRequest(engine: Engine, id: string): Promise<Found> {
  try {
    const shown = { ...(await engine.get(id)), events: await engine.events(id) };
    return { shown, manifest: await engine.manifest(id) };
  } catch (noRun) {
    if (!(noRun instanceof RemandError) || noRun.code !== 'run-unknown') throw noRun;
    const shown = await engine.request(id).catch((error: unknown) => {
      throw error instanceof RemandError && error.code === 'request-unknown' ? noRun : error;
    });
    return { shown };
  }
}
