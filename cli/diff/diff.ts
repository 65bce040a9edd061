import { join } from 'node:path';
import { buildDeclared, type DeclaredWorkflow } from '../../compiler/build/build.js';
import type { BuildResult } from '../../compiler/build/result.js';
import { shownPath } from '../../compiler/diagnostics/diagnostic.js';
import { messageOf } from '../../runtime/errors.js';
import { isWeaker } from '../../schemas/changes/change.js';
import { printAside } from '../process/output.js';
import { requireSound } from '../project/build.js';
import { reportBuild } from '../project/build-report.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { rootAt } from './base-project.js';
import { compareProject } from './compare-project.js';
import { type Commit, ignoredAmong, readCommit } from './git.js';
import { type DiffFormat, printDiff, printFailure } from './report.js';

/** Prints how the project differs from a commit, and says whether that passes. What cannot be compared throws. */
export async function diffProject(ref: string, format: DiffFormat, allowWeaker: boolean): Promise<boolean> {
  try {
    const base = readCommit(STARTING_FOLDER, ref);
    const root = rootAt(base, STARTING_FOLDER);
    const { result, declared } = await compileAt(join(base.top, root), format);
    const diffs = await compareProject(base, root, declared);
    // With no workflow on either side, this is the wrong folder. With some at the base, they have gone.
    if (diffs.length === 0) requireSound(result);
    warnOfIgnored(base, declared);
    await printDiff({ base, workflows: declared.length, diffs, allowWeaker }, format);
    return allowWeaker || !diffs.some(({ changes }) => changes.some(isWeaker));
  } catch (error) {
    printFailure(format, messageOf(error));
    throw error;
  }
}

/** Builds as `compile` does, so that generated files may be stale, but writes nothing. */
async function compileAt(
  root: string,
  format: DiffFormat,
): Promise<{ result: BuildResult; declared: DeclaredWorkflow[] }> {
  process.chdir(root);
  const built = await buildDeclared({ cwd: root, paths: [], write: true, dryRun: true, quiet: true });
  const { result } = built;
  if (!result.ok && result.notFound === undefined) {
    if (format !== 'json' && format !== 'markdown') await reportBuild(result, { format }, () => []);
    requireSound(result);
  }
  return built;
}

/** Said now, while it is cheap to mend: once such a workflow is merged, no later change can be compared. */
function warnOfIgnored(base: Commit, declared: readonly DeclaredWorkflow[]): void {
  const manifests = declared.map(({ files }) => shownPath(base.top, files.manifest));
  for (const path of ignoredAmong(base, manifests)) {
    printAside('warning', `git ignores ${path}: commit it, or a later diff will have nothing to compare with`);
  }
}
