import { pathToFileURL } from 'node:url';
import type { ListImports } from './hooks.js';

/** Node's hooks belong to the process, so every copy of this package must know that they are in place. */
const HOOKS = Symbol.for('remand.hooks');

/**
 * Imports a TypeScript module of an ESM or a CommonJS project, with `default` as its author wrote it.
 * Each file is read with the path aliases and compiler options of its own tsconfig.
 */
export async function importModule(file: string): Promise<Record<string, unknown>> {
  if (!hasImported()) Reflect.set(globalThis, HOOKS, loadHooks());
  await Reflect.get(globalThis, HOOKS);
  const exports = await import(pathToFileURL(file).href);
  return exports.default?.__esModule === true ? { ...exports.default } : { ...exports };
}

/** Once this is true, importing a file again may give what it held before. */
export function hasImported(): boolean {
  return HOOKS in globalThis;
}

/** The URLs of all that has been loaded with `import` since the first `importModule`. */
export async function importedUrls(): Promise<string[]> {
  const list: ListImports | undefined = await Reflect.get(globalThis, HOOKS);
  return list?.() ?? [];
}

async function loadHooks(): Promise<ListImports> {
  return (await import('./hooks.js')).registerHooks();
}
