import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Diagnostic } from '../diagnostics/diagnostic.js';
import type { WorkflowFiles } from '../load/discover.js';

export interface BuildOptions {
  /** Default: the working folder of the process. */
  readonly cwd?: string | undefined;
  /** Declarations, folders or patterns. Default: the config's `include`, or else everything under `cwd`. */
  readonly paths?: readonly string[] | undefined;
}

export interface CompiledWorkflow {
  readonly name: string;
  readonly manifest: Manifest;
  readonly files: WorkflowFiles;
}

export interface BuildResult {
  /** There is at least one workflow, and no error. */
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
  /** Each workflow whose graph could be read. Unless `ok`, it may still be unsound. */
  readonly workflows: readonly CompiledWorkflow[];
  /** The files that were written. Those that were fresh are left alone. */
  readonly written: readonly string[];
  /** Set if there was nothing to build: a sentence that says where no workflow was found. */
  readonly notFound?: string;
}

export interface BuildRequest {
  readonly cwd: string;
  readonly paths: readonly string[];
  readonly write: boolean;
  /** With `write`: judges the project as compiling does, but leaves every file as it is. */
  readonly dryRun?: boolean;
  /** For a caller that shows no warnings unless there is an error. Finding their places is slow. */
  readonly quiet?: boolean;
  /** The workflows that the caller needs. If those are sound, the others may be left out. */
  readonly names?: readonly string[];
}
