import { once } from 'node:events';
import { register } from 'node:module';
import { MessageChannel } from 'node:worker_threads';
import { hookRequire } from './commonjs-hooks.js';
import { hookImport } from './sync-hooks.js';
import type { HookData } from './thread-hooks.js';
import { Tsconfigs } from './tsconfigs.js';

/** Gives the URLs of all that has been loaded with `import` since the hooks were registered. */
export type ListImports = () => Promise<string[]>;

/** Makes `require` and `import` read TypeScript, for the rest of the process. */
export function registerHooks(): ListImports {
  const tsconfigs = new Tsconfigs();
  const loaded: string[] = [];
  process.setSourceMapsEnabled(true);
  hookRequire(tsconfigs);
  return hookImport(tsconfigs, (url) => loaded.push(url)) ? async () => loaded : hookImportInThread();
}

function hookImportInThread(): ListImports {
  const { port1, port2 } = new MessageChannel();
  const data: HookData = { tsx: import.meta.resolve('tsx/esm'), port: port2 };
  register('#thread-hooks', import.meta.url, { data, transferList: [port2] });
  return async () => {
    port1.postMessage('list');
    const [urls] = await once(port1, 'message');
    return urls;
  };
}
