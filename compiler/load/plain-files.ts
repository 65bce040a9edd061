import { createRequire } from 'node:module';
import { dirname, join, sep } from 'node:path';

const OWN_FOLDER = join(dirname(createRequire(import.meta.url).resolve('remand/package.json')), 'dist', sep);
const LARGE_PACKAGE = /[\\/]node_modules[\\/](@?ts-morph|prettier|json-schema-to-typescript)[\\/]/;

/**
 * Whether a file is Remand's own, or of a large package that it imports on demand. Node runs those as they are, and tsx
 * would take longer to search them for syntax to rewrite than they take to load.
 */
export function isPlain(file: string | undefined): boolean {
  return file !== undefined && (file.startsWith(OWN_FOLDER) || LARGE_PACKAGE.test(file));
}
