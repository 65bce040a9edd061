import { spawnSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { CommandError, EXIT } from '../process/exit.js';

/** A commit, and the files in it. Paths are from the top of the repository, with forward slashes. */
export interface Commit {
  /** The top of the working tree. */
  readonly top: string;
  /** As it was typed. */
  readonly ref: string;
  readonly id: string;
  readonly files: ReadonlyMap<string, { readonly blob: string; readonly isLink: boolean }>;
}

/** The base cannot be compared with. It is never exit code 1, so that a script can tell it from a weaker change. */
export function baseError(code: 'base-unknown' | 'base-invalid', message: string): CommandError {
  return new CommandError(code, message, EXIT.usage);
}

export function readCommit(folder: string, ref: string): Commit {
  const found = git(folder, ['rev-parse', '--show-toplevel']);
  if (!found.ok) throw baseError('base-unknown', `diff compares with a commit, but git says: ${found.complaint}`);
  const top = realpathSync.native(found.output.toString().replace(/\n$/, ''));
  const id = resolveRef(top, ref);
  const listing = git(top, ['ls-tree', '-r', '-z', '--full-tree', id]);
  if (!listing.ok) throw baseError('base-invalid', `git cannot list the files at ${ref}: ${listing.complaint}`);
  const entries = listing.output.toString().matchAll(/(\d+) (\w+) (\w+)\t([^\0]*)\0/g);
  const files = new Map<string, { blob: string; isLink: boolean }>();
  for (const [, mode, type, blob = '', path = ''] of entries) {
    // Git can store a path that leaves the repository, though it never checks one out.
    if (type === 'blob' && !path.split('/').includes('..')) files.set(path, { blob, isLink: mode === '120000' });
  }
  return { top, ref, id, files };
}

/** The text of those of `paths` that the commit has, read by one process however many they are. */
export function readFiles({ top, ref, files }: Commit, paths: readonly string[]): Map<string, string> {
  const present = paths.filter((path) => files.has(path));
  const texts = new Map<string, string>();
  if (present.length === 0) return texts;
  const request = present.map((path) => `${files.get(path)?.blob}\n`).join('');
  const { output, complaint } = git(top, ['cat-file', '--batch'], request);
  let offset = 0;
  for (const path of present) {
    const start = output.indexOf('\n', offset) + 1;
    const end = start + Number(/^\w+ blob (\d+)\n$/.exec(output.toString('latin1', offset, start))?.[1]);
    if (Number.isNaN(end) || end >= output.length) {
      throw baseError('base-invalid', `git cannot read ${path} at ${ref}: ${complaint || 'the clone lacks it'}`);
    }
    texts.set(path, new TextDecoder().decode(output.subarray(start, end)));
    offset = end + 1;
  }
  return texts;
}

/** Those of `paths` that `git add` would leave out. */
export function ignoredAmong({ top }: Commit, paths: readonly string[]): string[] {
  // Without `./`, a name that starts with a colon would be read as a pathspec.
  const { output } = git(top, ['check-ignore', '--stdin', '-z'], paths.map((path) => `./${path}\0`).join(''));
  return [...output.toString().matchAll(/\.\/([^\0]+)\0/g)].map(([, path = '']) => path);
}

function resolveRef(top: string, ref: string): string {
  const name = JSON.stringify(ref);
  if (ref === '' || ref.startsWith('-')) {
    throw baseError('base-unknown', `the base ${name} is not a ref: give a branch, a tag or a commit`);
  }
  const { ok, output, complaint } = git(top, ['rev-parse', '--verify', `${ref}^{commit}`]);
  // Git prefers a tag, so whoever can push one named origin/main could otherwise choose the base.
  if (complaint.includes('is ambiguous')) {
    const example = `refs/heads/${ref} or refs/remotes/${ref}`;
    throw baseError('base-unknown', `the base ${name} is ambiguous: write it in full, such as ${example}`);
  }
  const id = output.toString().trim();
  if (ok && /^[0-9a-f]+$/.test(id)) return id;
  throw baseError('base-unknown', `the base ${name} is not a commit of this repository: ${adviceOn(top, ref)}`);
}

function adviceOn(top: string, ref: string): string {
  if (git(top, ['rev-parse', '--is-shallow-repository']).output.toString().startsWith('true')) {
    return 'the clone is shallow, so fetch the base first, with "git fetch --unshallow origin \'+refs/heads/*:refs/remotes/origin/*\'" or "fetch-depth: 0" for actions/checkout';
  }
  return ref === 'HEAD'
    ? 'run "remand compile", and commit the declarations with their manifests'
    : 'check its spelling, or fetch it';
}

function git(cwd: string, words: string[], input = ''): { ok: boolean; output: Buffer; complaint: string } {
  // A hook inherits GIT_DIR, with which git would take any subfolder for the top of the repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, LC_ALL: 'C' };
  const { status, stdout, stderr, error } = spawnSync(
    'git',
    ['--no-replace-objects', '-c', 'core.warnAmbiguousRefs=true', ...words],
    { cwd, env, input, maxBuffer: Number.POSITIVE_INFINITY },
  );
  if (status === null) throw baseError('base-unknown', `diff needs git, which did not run: ${error?.message}`);
  return { ok: status === 0, output: stdout, complaint: stderr.toString().trim().replace(/\s+/g, ' ') };
}
