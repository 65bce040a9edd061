import { resolve } from 'node:path';
import { build } from '../../compiler/build/build.js';
import type { BuildRequest, BuildResult, CompiledWorkflow } from '../../compiler/build/result.js';
import { toJson } from '../../compiler/diagnostics/formats/json.js';
import type { OutputOptions } from '../options/common.js';
import { CommandError, EXIT } from '../process/exit.js';
import { withoutExit } from '../process/loading.js';
import { print, useColour } from '../process/output.js';
import { enterProject, STARTING_FOLDER } from './folders.js';
import { unknownWorkflow } from './names.js';

type ProjectRequest = Pick<BuildRequest, 'dryRun' | 'names'>;

/** Compiles from the root of the project, whatever subfolder the command was typed in. */
export async function buildProject(request: ProjectRequest): Promise<BuildResult> {
  const project = await withoutExit(() =>
    build({ cwd: enterProject(), paths: [], write: true, quiet: true, ...request }),
  );
  if (project.notFound === undefined) return project;
  return { ...project, notFound: `${project.notFound}; for a built application, give --app or set REMAND_APP` };
}

/** Compiles the project, and ends the command with its diagnostics if it has errors. */
export async function compileProject(
  { json, dryRun }: OutputOptions & { dryRun?: boolean },
  names?: readonly string[],
): Promise<BuildResult> {
  const project = await buildProject({ dryRun, names });
  const { ok, diagnostics } = project;
  if (!ok && !json && diagnostics.length > 0) {
    const { renderDiagnostics } = await import('../../compiler/diagnostics/formats/text.js');
    print(renderDiagnostics(diagnostics, { colour: useColour }), '');
  }
  requireSound(project);
  return project;
}

export function requireSound({ ok, diagnostics, notFound }: BuildResult): void {
  if (notFound !== undefined) throw new CommandError('workflow-unknown', notFound, EXIT.usage);
  if (ok) return;
  const first = diagnostics.find(({ severity }) => severity === 'error');
  const where = first ? ` (${first.code} at ${first.file}:${first.line})` : '';
  throw new CommandError('compile-failed', `the project does not compile${where}`, EXIT.failed, toJson(diagnostics));
}

/** A workflow by its name, or by the path of its declaration. */
export function findWorkflow(project: BuildResult, name: string): CompiledWorkflow {
  const found = lookUp(project, name);
  if (found) return found;
  throw unknownWorkflow(name, 'the project', project.workflows);
}

export function lookUp({ workflows }: BuildResult, name: string): CompiledWorkflow | undefined {
  const path = resolve(STARTING_FOLDER, name);
  return workflows.find((workflow) => workflow.name === name || workflow.files.declaration === path);
}
