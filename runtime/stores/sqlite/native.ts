import { createRequire } from 'node:module';
import { lazy } from '../../engine/lazy.js';
import { messageOf, RemandError } from '../../errors.js';

// Native packages cannot be bundled, and every generated module imports this store through `remand/runtime`. So they are
// required at first use, in a way that esbuild does not follow and that a tracer of files, as in Next.js, does.

export const sqlite: () => typeof import('@photostructure/sqlite') = native(() => loaders().sqlite());
export const koffi: () => typeof import('koffi') = native(() => loaders().koffi());

/** They share one `require`, since our own build would inline a variable that is used once, and hide it from a tracer. */
function loaders() {
  const require = createRequire(import.meta.url);
  return { sqlite: () => require('@photostructure/sqlite'), koffi: () => require('koffi') };
}

function native<Package>(load: () => Package): () => Package {
  return lazy(() => {
    try {
      return load();
    } catch (cause) {
      const [reason] = messageOf(cause).split('\n');
      const message = `SQLite needs the native packages koffi and @photostructure/sqlite, which no bundle can hold: leave "remand" out of the bundle and install it beside it, or use Postgres. See docs/deploying.md in the package (${reason})`;
      throw new RemandError('dependency-missing', message, {}, { cause });
    }
  });
}
