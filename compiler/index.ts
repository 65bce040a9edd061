import { realpathSync } from 'node:fs';
import { build } from './build/build.js';
import type { BuildOptions, BuildResult } from './build/result.js';
import { hasImported } from './load/import-module.js';

export type { Manifest } from '../schemas/manifest/manifest.js';
export type { BuildOptions, BuildResult, CompiledWorkflow } from './build/result.js';
export type { Code } from './diagnostics/codes.js';
export type { Diagnostic, Span } from './diagnostics/diagnostic.js';
export { renderDiagnostics } from './diagnostics/formats/text.js';
export type { WorkflowFiles } from './load/discover.js';
export { importModule } from './load/import-module.js';

/** Reports every fault, generated files that are stale included. It writes nothing. */
export function check(options: BuildOptions = {}): Promise<BuildResult> {
  return run(options, false);
}

/** Checks, and then writes the generated files that are missing or stale, unless there is an error anywhere. */
export function compile(options: BuildOptions = {}): Promise<BuildResult> {
  return run(options, true);
}

async function run({ cwd = '.', paths = [] }: BuildOptions, write: boolean): Promise<BuildResult> {
  const request = { cwd: realpathSync.native(cwd), paths, write };
  if (!hasImported()) return build(request);
  const { buildInFreshProcess } = await import('./build/fresh-process.js');
  const { result, error } = await buildInFreshProcess(request);
  if (!result) throw new Error(error);
  return result;
}
