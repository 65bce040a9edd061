import type { Engine, Page } from '../../runtime/engine/api.js';
import type { Request, Run } from '../../schemas/run/views.js';
import type { OutputOptions, PageOptions, StoreOptions } from '../options/common.js';
import { print, printAside, printJson } from '../process/output.js';
import { openCode } from '../project/open-code.js';
import { shellLine } from '../render/command.js';
import { missingDatabase, withEngine } from '../store/engine.js';

interface Listing<Item> {
  read: (engine: Engine, page: Page) => Promise<Item[]>;
  render: (items: Item[]) => string[];
  /** What to say when there is nothing to list. */
  none: () => string;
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
  else print(items.length > 0 ? render(items) : none());

  const last = items.at(-1);
  const missing = !last && options.db !== undefined && (await missingDatabase(options));
  if (missing) printAside('note', missing);
  if (last && found.length > limit) printAside('note', `more remain: add ${shellLine(['--after', last.id])}`);
}

/**
 * Reads runs or requests, and marks those whose workflow has changed since they began. It writes no file, and a
 * project that cannot be built only leaves them unmarked.
 */
export async function readCurrent<Result>(
  store: StoreOptions,
  read: (engine: Engine) => Promise<Result>,
  itemsOf: (result: Result) => readonly (Run | Request)[],
): Promise<Result> {
  const stored = await withEngine(store, { workflows: [] }, read);
  const live = itemsOf(stored).filter((item) => 'runId' in item || !item.ended);
  if (live.length === 0) return stored;
  const names = [...new Set(live.map(({ workflow }) => workflow))];
  const workflows = await (await openCode(store)).toList(names).catch(() => undefined);
  return workflows ? withEngine(store, { workflows }, read) : stored;
}
