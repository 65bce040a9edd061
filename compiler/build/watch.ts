import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch as watchFiles } from 'chokidar';
import { configsAbove } from '../../schemas/declaration/stamp.js';
import { type BuildReply, buildInFreshProcess } from './fresh-process.js';
import { isCode, isFoundByName, outputsOf, SETTLE_MS } from './inputs.js';
import type { BuildOptions } from './result.js';

interface WatchOptions extends BuildOptions {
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
      sources = new Set([...reply.sources, ...(write ? [] : outputsOf(reply))]);
      watcher.add([...sources].filter((file) => isHidden(file) || !roots.some((root) => file.startsWith(root + sep))));
      yield reply;
      // After a failure, the cure may be a file that does not exist yet.
      const matters = (file: string): boolean =>
        sources.has(file) || isFoundByName(file) || (!reply.result?.ok && isCode(file));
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
