import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import type { Tsconfig } from '../load/tsconfigs.js';

// What a generated module may import, and how, without upsetting the tsconfig that governs it.

/** The ending of a relative import that both `tsc` and whatever runs the project will resolve. */
export function importExtensionFor(tsconfig: Tsconfig | undefined): string {
  const { allowImportingTsExtensions, rewriteRelativeImportExtensions, module, moduleResolution, noEmit } =
    tsconfig?.options ?? {};
  if (allowImportingTsExtensions || rewriteRelativeImportExtensions) return '.ts';
  // Several bundlers and test runners do not look for `a.ts` under `a.js`. Only emitted ES modules need the ending.
  return module === 'commonjs' || (moduleResolution === 'bundler' && noEmit) ? '' : '.js';
}

/** False if the import would be an error, or would move all that `tsc` emits to another folder. */
export function canImport(tsconfig: Tsconfig | undefined, file: string): boolean {
  if (!tsconfig) return true;
  const { rootDir, composite, noEmit } = tsconfig.options;
  if (composite && !tsconfig.includes(file)) return false;
  if (rootDir === undefined) return noEmit === true || tsconfig.includes(file);
  const path = relative(resolve(dirname(tsconfig.path), rootDir), file);
  return !path.startsWith(`..${sep}`) && !isAbsolute(path);
}
