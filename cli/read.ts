import type { Engine } from '../runtime/engine/api.js';
import { isOver, type Request, type Run } from '../schemas/run/views.js';
import { withEngine } from './engine.js';
import type { StoreOptions } from './options.js';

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
  const live = itemsOf(stored).filter((item) => 'runId' in item || !isOver(item));
  if (live.length === 0) return stored;
  const [{ buildProject }, { outline }] = await Promise.all([import('./project.js'), import('./workflows.js')]);
  const names = live.map(({ workflow }) => workflow);
  const project = await buildProject(names, { write: false }).catch(() => undefined);
  if (!project) return stored;
  return withEngine(store, { workflows: project.workflows.map(({ manifest }) => outline(manifest)) }, read);
}
