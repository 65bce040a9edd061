import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { any as findUp } from 'empathic/find';

interface PackageJson {
  readonly version: string;
  readonly peerDependencies: Readonly<Record<string, string>>;
}

/** A path inside the installed copy of Remand. */
export function packagePath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('remand/package.json')), ...parts);
}

/** Remand's own `package.json`. */
export function packageJson(): PackageJson {
  return createRequire(import.meta.url)('remand/package.json');
}

/** The top of the user's project, which all its subfolders share. */
export function projectRoot(from: string = process.cwd()): string {
  const marker = findUp(['.remand', 'remand.config.ts', 'package.json'], { cwd: from });
  return marker === undefined ? resolve(from) : dirname(marker);
}

/** Where a project keeps its runs unless told otherwise. The file need not exist. */
export function defaultDatabase(from: string = process.cwd()): string {
  return join(projectRoot(from), '.remand', 'runs.db');
}
