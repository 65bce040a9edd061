import { resolve } from 'node:path';
import { build } from '../../compiler/build/build.js';
import type { BuildRequest, BuildResult, CompiledWorkflow } from '../../compiler/build/result.js';
import { toJson } from '../../compiler/diagnostics/formats/json.js';
import { renderDiagnostics } from '../../compiler/diagnostics/formats/text.js';
import type { OutputOptions } from '../options/common.js';
import { CommandError, EXIT } from '../process/exit.js';
import { print, useColour } from '../process/output.js';
import { enterProject, STARTING_FOLDER } from './folders.js';
import { unknownWorkflow } from './names.js';

/** Builds the whole project from its root, whatever subfolder the command was typed in. */
export async function buildProject(mode: Pick<BuildRequest, 'write' | 'dryRun'>): Promise<BuildResult> {
  const project = await build({ cwd: enterProject(), paths: [], ...mode });
  if (project.notFound === undefined) return project;
  return { ...project, notFound: `${project.notFound}; for a built application, give --app or set REMAND_APP` };
}

/** Compiles the project, and ends the command with its diagnostics if it has errors. */
export async function compileProject({ json, dryRun }: OutputOptions & { dryRun?: boolean }): Promise<BuildResult> {
  const project = await buildProject({ write: true, dryRun });
  const { ok, diagnostics } = project;
  if (!ok && !json && diagnostics.length > 0) print(renderDiagnostics(diagnostics, { colour: useColour }), '');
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
