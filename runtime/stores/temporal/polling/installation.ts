import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path in this package. A thread and a bundler cannot load TypeScript, so they are given what is in `dist/`. */
export function inPackage(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('remand/package.json')), ...path);
}
