import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch as watchFiles } from 'chokidar';
import { CONFIG_FILE, configsAbove } from '../../schemas/declaration/stamp.js';
import { DECLARATION_SUFFIX } from '../load/discover.js';
import { type BuildReply, buildInFreshProcess } from './fresh-process.js';
import type { BuildOptions } from './result.js';

/** Editors save a file in several steps, and a checkout changes many. */
export const SETTLE_MS = 60;

export interface WatchOptions extends BuildOptions {
  readonly write: boolean;
  readonly signal: AbortSignal;
  /** Called as each build begins. */
  readonly onStart: () => void;
}

/** Builds now, and again when a declaration, a config or a file that they import changes, until `signal` fires. */
export async function* watch({
  cwd = '.',
  paths = [],
  write,
  signal,
  onStart,
}: WatchOptions): AsyncGenerator<BuildReply> {
  const request = { cwd: realpathSync.native(cwd), paths, write };
  const roots = [
    request.cwd,
    ...paths.map((path) => resolve(request.cwd, path)),
    ...configsAbove(request.cwd).map(dirname),
  ];
  const changed = new Set<string>();
  let sources = new Set<string>();
  const isHidden = (file: string): boolean =>
    roots.every((root) =>
      relative(root, file)
        .split(sep)
        .some((part) => /^(node_modules$|\.[^.])/.test(part)),
    );
  const watcher = watchFiles(roots, {
    ignoreInitial: true,
    ignored: (file) => isHidden(file) && !sources.has(file),
  });
  watcher.on('all', (_, file) => changed.add(resolve(file)));
  try {
    await once(watcher, 'ready', { signal });
    for (;;) {
      changed.clear();
      onStart();
      const reply = await buildInFreshProcess(request, signal);
      // A check also judges the generated files, which somebody else writes.
      const judged = write ? [] : (reply.result?.workflows.flatMap(({ files }) => [files.gen, files.manifest]) ?? []);
      sources = new Set([...reply.sources, ...judged]);
      watcher.add([...sources].filter((file) => isHidden(file) || !roots.some((root) => file.startsWith(root + sep))));
      yield reply;
      // After a failure, the cure may be a file that does not exist yet.
      const matters = (file: string): boolean =>
        sources.has(file) ||
        file.endsWith(DECLARATION_SUFFIX) ||
        basename(file) === CONFIG_FILE ||
        /^tsconfig.*\.json$/.test(basename(file)) ||
        (!reply.result?.ok && isCode(file));
      while (![...changed].some(matters)) {
        changed.clear();
        await once(watcher, 'all', { signal });
      }
      await sleep(SETTLE_MS, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await watcher.close();
  }
}

/** Whether a declaration could import this file. */
export function isCode(file: string): boolean {
  return /\.([cm]?[jt]sx?|json)$/.test(file);
}
