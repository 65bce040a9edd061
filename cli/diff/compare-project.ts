import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { up as findUp } from 'empathic/find';
import type { DeclaredWorkflow } from '../../compiler/build/build.js';
import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { filesOf } from '../../compiler/load/discover.js';
import { isWeaker, type LocatedChange } from '../../schemas/changes/change.js';
import { compareManifests } from '../../schemas/changes/compare.js';
import { fingerprintOf } from '../../schemas/manifest/fingerprint.js';
import { type BaseWorkflow, requireManifests, soundManifests } from './base-manifests.js';
import { allDeclarations, declarationsAt, formerRoots } from './base-project.js';
import { baseError, type Commit } from './git.js';

/** One workflow that differs from the base. */
export interface WorkflowDiff {
  readonly name: string;
  /** The absolute path of its declaration, which is that at the base if it has gone. */
  readonly file: string;
  readonly now?: DeclaredWorkflow;
  readonly changes: readonly LocatedChange[];
  /** What becomes of runs that began at the base. Absent if they simply go on. */
  readonly runs?: string;
}

/** Pairs workflows by name, so a file may move. Those with a weaker change come first. */
export async function compareProject(
  base: Commit,
  root: string,
  declared: readonly DeclaredWorkflow[],
): Promise<WorkflowDiff[]> {
  for (const workflow of declared) requireInRepository(base, workflow);
  const found = new Set(declared.map(({ files }) => shownPath(base.top, files.declaration)));
  const declarationsIn = (folder: string): Promise<string[]> =>
    declarationsAt(base, folder, (path) => found.has(path) && base.files.has(filesOf(path).manifest));
  const own = await declarationsIn(root);
  // If the base has nothing here, the whole project may have moved, and left a workflow behind on the way.
  const inherited = own.length > 0 ? [] : await Promise.all(formerRoots(base).map(declarationsIn));
  const before = byName(requireManifests(base, [...new Set([...own, ...inherited.flat()])]));

  // A workflow that seems new may have moved in from another package, or from outside the config's `include`.
  const hasNew = declared.some(({ manifest }) => !before.has(manifest.name));
  const mayHaveMovedIn = (path: string): boolean => found.has(path) || !existsSync(join(base.top, path));
  const elsewhere = byName(hasNew ? soundManifests(base, allDeclarations(base).filter(mayHaveMovedIn)) : []);

  const names = new Set(declared.map(({ manifest }) => manifest.name));
  const diffs = [
    ...[...before.values()].filter(({ manifest }) => !names.has(manifest.name)).map((old) => gone(base, old, found)),
    ...declared.map((now) => changed(before.get(now.manifest.name) ?? elsewhere.get(now.manifest.name), now)),
  ].filter(({ changes, runs }) => changes.length > 0 || runs !== undefined);
  return diffs.sort((left, right) => Number(right.changes.some(isWeaker)) - Number(left.changes.some(isWeaker)));
}

function changed(old: BaseWorkflow | undefined, now: DeclaredWorkflow): WorkflowDiff {
  const needsMigration = old && fingerprintOf(old.manifest) !== now.manifest.fingerprint;
  return {
    name: now.manifest.name,
    file: now.files.declaration,
    now,
    changes: compareManifests(old?.manifest, now.manifest),
    runs: needsMigration ? 'runs in flight will need migration' : undefined,
  };
}

function gone({ top }: Commit, { declaration, manifest }: BaseWorkflow, found: ReadonlySet<string>): WorkflowDiff {
  const file = join(top, declaration);
  const isLeftOut = existsSync(file) && !found.has(declaration);
  const why = isLeftOut ? `: ${declaration} is still there, but the project no longer includes it` : '';
  return {
    name: manifest.name,
    file,
    changes: compareManifests(manifest, undefined).map((change) => ({ ...change, message: change.message + why })),
    runs: 'runs in flight can neither go on nor be migrated',
  };
}

/** The base knows nothing of a submodule's files, or of those behind a link that leaves it: they would always be new. */
function requireInRepository({ top }: Commit, { files }: DeclaredWorkflow): void {
  if (findUp('.git', { cwd: dirname(files.declaration) }) === join(top, '.git')) return;
  throw baseError(
    'base-invalid',
    `${shownPath('.', files.declaration)} is not in the repository at ${top}, so the base has no manifest for it: run diff in its own repository, and leave it out of this project with the config's "include"`,
  );
}

function byName(workflows: readonly BaseWorkflow[]): Map<string, BaseWorkflow> {
  return new Map(workflows.map((workflow) => [workflow.manifest.name, workflow]));
}
