import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Node's hooks belong to the process, so every copy of this package must know that they are in place. */
const HOOKS = Symbol.for('remand.hooks');
const OBSERVER = Symbol.for('remand.observer');

/**
 * Imports a TypeScript module of an ESM or a CommonJS project, with `default` as its author wrote it.
 * The tsconfig nearest to the first file imported gives the path aliases for the whole process.
 */
export async function importModule(file: string): Promise<Record<string, unknown>> {
  if (!hasImported()) Reflect.set(globalThis, HOOKS, registerHooks(dirname(resolve(file))));
  await Reflect.get(globalThis, HOOKS);
  const exports = await import(pathToFileURL(file).href);
  return exports.default?.__esModule === true ? { ...exports.default } : { ...exports };
}

/** Once this is true, importing a file again may give what it held before. */
export function hasImported(): boolean {
  return HOOKS in globalThis;
}

/** Call it before the first import. The function that it returns ends the hooks, and lists the URLs they loaded. */
export function observeImports(): () => Promise<string[]> {
  const urls: string[] = [];
  Reflect.set(globalThis, OBSERVER, (url: string) => urls.push(url));
  return async () => {
    // The hooks report from another thread. Ending them waits for all that they have sent.
    await Reflect.get(globalThis, HOOKS)?.then(
      (unregister: () => Promise<void>) => unregister(),
      () => {},
    );
    return urls;
  };
}

async function registerHooks(folder: string): Promise<() => Promise<void>> {
  const [esm, commonJs, { getTsconfig }] = await Promise.all([
    import('tsx/esm/api'),
    import('tsx/cjs/api'),
    import('get-tsconfig'),
  ]);
  let tsconfig: string | undefined;
  try {
    tsconfig = getTsconfig(folder)?.path;
  } catch (cause) {
    throw new Error(`its tsconfig.json cannot be read: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
  // The CommonJS hook takes its tsconfig only from the environment, which users' child processes must not inherit.
  const before = process.env.TSX_TSCONFIG_PATH;
  if (tsconfig) process.env.TSX_TSCONFIG_PATH = tsconfig;
  try {
    commonJs.register();
  } finally {
    if (before === undefined) delete process.env.TSX_TSCONFIG_PATH;
    else process.env.TSX_TSCONFIG_PATH = before;
  }
  return esm.register({ tsconfig: tsconfig ?? false, onImport: Reflect.get(globalThis, OBSERVER) });
}
