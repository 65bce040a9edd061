import type { Engine, Page } from '../runtime/engine/api.js';
import type { Request, Run } from '../schemas/run/views.js';
import { missingDatabase } from './engine.js';
import type { OutputOptions, PageOptions, StoreOptions } from './options.js';
import { print, printAside, printJson } from './output.js';
import { readCurrent } from './read.js';
import { shellLine } from './render/command.js';

interface Listing<Item> {
  read: (engine: Engine, page: Page) => Promise<Item[]>;
  render: (items: Item[]) => string[];
  /** What to say when there is nothing to list. */
  none: string;
}

/** Prints one page of a list, and says so when more remain. */
export async function printListing<Item extends Run | Request>(
  options: OutputOptions & StoreOptions & PageOptions,
  { read, render, none }: Listing<Item>,
): Promise<void> {
  const { limit, after } = options;
  const found = await readCurrent(
    options,
    (engine) => read(engine, { limit: limit + 1, after }),
    (all) => all,
  );
  const items = found.slice(0, limit);
  if (options.json) printJson(items);
  else print(items.length > 0 ? render(items) : none);

  const last = items.at(-1);
  const missing = missingDatabase(options);
  if (missing && options.db !== undefined) printAside('note', missing);
  if (last && found.length > limit) printAside('note', `more remain: add ${shellLine(['--after', last.id])}`);
}
