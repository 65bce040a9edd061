import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { CONFIG_FILE } from '../../schemas/declaration/stamp.js';

export const DECLARATION_SUFFIX = '.workflow.ts';

/** The files of one workflow, as absolute paths. Only the declaration is sure to exist. */
export interface WorkflowFiles {
  readonly declaration: string;
  readonly gen: string;
  readonly manifest: string;
  readonly handlers: string;
}

export function filesOf(declaration: string): WorkflowFiles {
  const stem = declaration.slice(0, -DECLARATION_SUFFIX.length);
  return { declaration, gen: `${stem}.gen.ts`, manifest: `${stem}.manifest.json`, handlers: `${stem}.handlers.ts` };
}

/** The `include` that applies to a folder, and the config file that it is written in. */
export type IncludeOf = (folder: string) => Promise<{ file: string; patterns: readonly string[] } | undefined>;

/** The declarations that the paths stand for, or a sentence saying which path has none. */
export async function discover(
  cwd: string,
  paths: readonly string[],
  includeOf: IncludeOf,
): Promise<{ files: string[]; notFound?: string }> {
  if (paths.length === 0) {
    const include = await includeOf(cwd);
    const files = include ? matching(dirname(include.file), include.patterns) : matching(cwd);
    const where = include ? `matches the \`include\` of ${include.file}` : `is under ${cwd}`;
    return files.length > 0 ? { files } : { files, notFound: `no *${DECLARATION_SUFFIX} file ${where}` };
  }
  const files = new Set<string>();
  for (const path of paths) {
    const found = await declarationsAt(cwd, path, includeOf);
    if (typeof found === 'string') return { files: [], notFound: found };
    for (const file of found) files.add(file);
  }
  return { files: [...files].sort() };
}

/**
 * Whether a declaration has one of the names in quotes, as it has its own unless that is computed or imported. One that
 * was never compiled counts too, since handlers may import its generated module.
 */
export function mayConcern(file: string, names: readonly string[]): boolean {
  if (!existsSync(filesOf(file).gen)) return true;
  const text = readFileSync(file, 'utf8');
  return names.some((name) => ["'", '"', '`'].some((quote) => text.includes(quote + name + quote)));
}

async function declarationsAt(cwd: string, path: string, includeOf: IncludeOf): Promise<string[] | string> {
  const absolute = resolve(cwd, path);
  const stats = statSync(absolute, { throwIfNoEntry: false });
  if (!stats && !isDynamicPattern(path)) return `${path} does not exist`;
  if (stats?.isFile()) {
    if (absolute.endsWith(DECLARATION_SUFFIX)) return [realDeclaration(absolute)];
    if (absolute === join(dirname(absolute), CONFIG_FILE)) return declarationsAt(cwd, dirname(path), includeOf);
    return `${path} is not a declaration: its name must end in ${DECLARATION_SUFFIX}`;
  }
  const files = stats ? await inFolder(realpathSync(absolute), includeOf) : matching(cwd, [path]);
  return files.length > 0 ? files : `no *${DECLARATION_SUFFIX} file was found in ${path}`;
}

export async function inFolder(folder: string, includeOf: IncludeOf): Promise<string[]> {
  const include = await includeOf(folder);
  if (!include) return matching(folder);
  return matching(dirname(include.file), include.patterns).filter((file) => file.startsWith(join(folder, sep)));
}

function matching(cwd: string, patterns: readonly string[] = [`**/*${DECLARATION_SUFFIX}`]): string[] {
  const found = globSync(patterns, { cwd, absolute: true, ignore: ['**/node_modules/**'] });
  return [...new Set(found.filter((file) => file.endsWith(DECLARATION_SUFFIX)).map(realDeclaration))].sort();
}

/** Node runs a linked file from where it really is, so that is where its config and its output belong. */
function realDeclaration(file: string): string {
  const real = realpathSync.native(file);
  return real.endsWith(DECLARATION_SUFFIX) ? real : resolve(file);
}
