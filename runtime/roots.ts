import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { up as foldersUp } from 'empathic/walk';
import { globSync } from 'tinyglobby';
import { RemandError } from './errors.js';

/*
 * A project is a folder with a package.json or a remand.config.ts. Its root is where the database is kept and where
 * the command line runs handlers, so it must not depend on which subfolder someone stands in.
 *
 * Projects nest in a monorepo, and an outer one sees the workflows of those inside it. So that no workflow gets two
 * databases, an inner project without a `.remand` of its own belongs to the nearest outer one that has one.
 */

export const PROJECT_FILES: readonly string[] = ['package.json', 'remand.config.ts'];
const MONOREPO_FILES = ['.git', 'pnpm-workspace.yaml', 'remand.config.ts'];
const DATA_FOLDER = '.remand';
const DATABASE = `${DATA_FOLDER}/runs.db`;
/** How many levels of subfolders are searched for other databases. A bound keeps large trees of data cheap. */
const SEARCH_DEPTH = 4;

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
  const projects = projectsAround(from);
  return projects.find(keepsRuns) ?? projects[0] ?? foldersUp(from).find(keepsRuns) ?? resolve(from);
}

/** Whether a folder is part of the project at `root`, or will be once that has a database. */
export function belongsTo(folder: string, root: string): boolean {
  const owner = projectsAround(folder).find((project) => project === root || keepsRuns(project));
  return (owner ?? projectRoot(folder)) === root;
}

/**
 * Where a project keeps its runs unless told otherwise. The file need not exist. Release 0.1.0 made a database in
 * whatever folder a program ran in: if the project has only that one it is used, and among several none is guessed.
 */
export function defaultDatabase(from: string = process.cwd()): string {
  const root = projectRoot(from);
  if (!isProject(root)) return databaseIn(root);
  const folders = foldersWithDatabase(root, from);
  const own = folders.filter((folder) => belongsTo(folder, root));
  if (own.length > 1) {
    const files = own.map(databaseIn).join(' and ');
    const message = `the project has more than one database, so a run id could run once in each: ${files}. Name one with --db (in code, "db"). When the runs of one have ended, rename its ${DATA_FOLDER} folder; or make its folder a project of its own, with a remand.config.ts`;
    throw new RemandError('option-invalid', message);
  }
  const inner = folders.filter((folder) => projectsAround(folder).includes(root));
  if (own.length === 0 && inner.length > 0 && !keepsRuns(root)) {
    const message = `${root} has no database, and a project inside it has: work in ${inner.join(' or ')}, or name a database with --db (in code, "db"). To keep other runs here, make the folder ${join(root, DATA_FOLDER)}`;
    throw new RemandError('option-invalid', message);
  }
  return databaseIn(own[0] ?? root);
}

export function databaseIn(folder: string): string {
  return join(folder, DATABASE);
}

function foldersWithDatabase(root: string, from: string): string[] {
  const below = globSync(`**/${DATABASE}`, {
    cwd: root,
    deep: SEARCH_DEPTH + 1,
    ignore: ['**/node_modules/**'],
    followSymbolicLinks: false,
    expandDirectories: false,
  }).map((file) => resolve(root, file, '../..'));
  const between = foldersUp(from, { last: root }).filter((folder) => has(folder, DATABASE));
  return [...new Set([...below, ...between])].sort();
}

/** The nearest project, then those that it is a part of. Another repository, or an unrelated package, is not one. */
function projectsAround(from: string): string[] {
  const projects: string[] = [];
  for (const folder of foldersUp(from)) {
    const leftPackage = projects.some((project) => has(project, 'package.json'));
    if (isProject(folder) && (!leftPackage || isMonorepo(folder))) projects.push(folder);
    // The search for workflows does not enter hidden folders or installed packages.
    const isApart = has(folder, '.git') || /^(\.|node_modules$)/.test(basename(folder));
    if (projects.length > 0 && isApart) break;
  }
  return projects;
}

function isProject(folder: string): boolean {
  return PROJECT_FILES.some((name) => has(folder, name));
}

function isMonorepo(project: string): boolean {
  if (MONOREPO_FILES.some((name) => has(project, name))) return true;
  // Not parsed, so that a broken package.json far above does not stop a project that has nothing to do with it.
  return /"workspaces"\s*:/.test(readFileSync(join(project, 'package.json'), 'utf8'));
}

export function keepsRuns(folder: string): boolean {
  return has(folder, DATA_FOLDER);
}

function has(folder: string, name: string): boolean {
  return existsSync(join(folder, name));
}
