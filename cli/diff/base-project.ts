import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { DECLARATION_SUFFIX, discover } from '../../compiler/load/discover.js';
import { PROJECT_FILES, projectRoot } from '../../runtime/roots.js';
import { CONFIG_FILE } from '../../schemas/declaration/stamp.js';
import { printAside } from '../process/output.js';
import { type Commit, readFiles } from './git.js';

// Which workflows the project had at the base. Nothing in the working tree may narrow that, or a change could hide a
// workflow from both sides at once. Paths are from the top of the repository, which is itself `.`.

/** The root of the project: as it is now, or as it was if a new package.json or config has moved it inwards. */
export function rootAt(base: Commit, from: string): string {
  const now = shownPath(base.top, projectRoot(from)) || '.';
  if (isOutside(now)) return '.';
  const isNew = ![...base.files.keys()].some((path) => isUnder(now, path));
  return isNew ? now : (projectAbove(base, now) ?? now);
}

/** The roots of the base's projects that had workflows, and have since been moved or deleted. */
export function formerRoots(base: Commit): string[] {
  const roots = new Set(allDeclarations(base).flatMap((path) => projectAbove(base, path) ?? []));
  return [...roots].filter((root) => !PROJECT_FILES.some((name) => existsSync(join(base.top, root, name))));
}

/** Every declaration in the commit, of whatever project. */
export function allDeclarations({ files }: Commit): string[] {
  return [...files].flatMap(([path, { isLink }]) =>
    path.endsWith(DECLARATION_SUFFIX) && !isLink && !path.split('/').includes('node_modules') ? path : [],
  );
}

/**
 * The declarations that a build in `root` found at the base. The base's `include` is slow to read, and is not needed
 * if every declaration that it could have left out `isComparable` anyway.
 */
export async function declarationsAt(
  base: Commit,
  root: string,
  isComparable: (declaration: string) => boolean,
): Promise<string[]> {
  const config = foldersUp(root)
    .map((folder) => posix.join(folder, CONFIG_FILE))
    .find((path) => base.files.has(path));
  const copy = realpathSync.native(mkdtempSync(join(tmpdir(), 'remand-base-')));
  const search = async (folder: string, include?: { file: string; patterns: string[] }): Promise<string[]> => {
    const { files } = await discover(join(copy, folder), [], async () => include);
    return files.map((file) => shownPath(copy, file));
  };
  try {
    copyLayout(base, copy);
    if (config === undefined) return await search(root);
    const folder = posix.dirname(config);
    const inFolder = allDeclarations(base).filter((path) => isUnder(folder, path));
    const candidates = [...new Set([...inFolder, ...(await search(folder))])];
    if (candidates.every(isComparable)) return candidates;

    const { writtenInclude } = await import('../../compiler/load/written-include.js');
    const patterns = writtenInclude(readFiles(base, [config]).get(config) ?? '');
    if (patterns !== 'computed') return await search(root, patterns && { file: join(copy, config), patterns });
    printAside(
      'note',
      `every declaration under ${config} at ${base.ref} counts, since its "include" cannot be read without running it: write that as a list of strings, with no spread after it`,
    );
    return candidates;
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

function isOutside(path: string): boolean {
  return path.split('/')[0] === '..';
}

/** Makes an empty file for each declaration, and the links that lead to one, for the compiler's own search to run on. */
function copyLayout(base: Commit, copy: string): void {
  const place = (path: string): string => {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    return join(copy, path);
  };
  const declarations = allDeclarations(base);
  for (const path of declarations) writeFileSync(place(path), '');

  const links = new Set([...base.files].flatMap(([path, { isLink }]) => (isLink ? path : [])));
  const onTheWay = new Set([...declarations, ...links].flatMap(foldersUp));
  for (const [path, written] of readFiles(base, [...links])) {
    const target = posix.join(posix.dirname(path), written, '.');
    if (isOutside(target) || posix.isAbsolute(written)) continue;
    const leadsOn = onTheWay.has(target) || foldersUp(target).some((folder) => links.has(folder));
    if (leadsOn) symlinkSync(join(copy, target), place(path));
  }
}

function projectAbove({ files }: Commit, path: string): string | undefined {
  return foldersUp(path).find((folder) => PROJECT_FILES.some((name) => files.has(posix.join(folder, name))));
}

/** A path, then each folder above it. */
function foldersUp(path: string): string[] {
  return path === '.' ? [path] : [path, ...foldersUp(posix.dirname(path))];
}

function isUnder(folder: string, path: string): boolean {
  return folder === '.' || path.startsWith(`${folder}/`);
}
