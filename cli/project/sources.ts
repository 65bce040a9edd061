import type { BuildResult } from '../../compiler/build/result.js';
import type { Workflow } from '../../runtime/workflow.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { OutputOptions, StoreOptions } from '../options/common.js';
import { buildProject, compileProject, findWorkflow, lookUp, requireSound } from './build.js';
import type { AuthorSchemas, Code, LoadedCode, NeededSchema } from './code.js';
import { requireOwnWorkflow } from './folders.js';
import { authorSchemas } from './schemas.js';
import { importAllHandlers, importHandlers, importSchemas, outline } from './workflows.js';

type Options = OutputOptions & StoreOptions & { dryRun?: boolean };

/** The declarations and handlers of the project, compiled when a command needs them. */
export class Sources implements Code {
  readonly #options: Options;
  /** The build that a decision was recorded with. The run then goes on with the same one. */
  #building: Promise<BuildResult> | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  async toStart(name: string): Promise<LoadedCode & { workflow: Workflow }> {
    const { db, temporal } = this.#options;
    const compiled = findWorkflow(await this.#compile(), name);
    if ((db ?? temporal) === undefined) requireOwnWorkflow(compiled.name, compiled.files.declaration);
    const workflow = await importHandlers(compiled);
    return { workflow, workflows: [workflow] };
  }

  async toDrive(name: string): Promise<LoadedCode> {
    return { workflows: [await importHandlers(findWorkflow(await this.#compile([name]), name))] };
  }

  async toDriveAll(): Promise<LoadedCode> {
    return { workflows: await importAllHandlers((await this.#compile()).workflows) };
  }

  async toMigrate(): Promise<Workflow[]> {
    return Promise.all((await this.#compile()).workflows.map(importSchemas));
  }

  async toList(names: readonly string[]): Promise<Workflow[]> {
    const { ok, workflows } = await buildProject({ dryRun: true, names });
    // Without the rules of a config that failed to load, say, an unchanged workflow would seem to have changed.
    return ok ? workflows.map(({ manifest }) => outline(manifest)) : [];
  }

  async toRecord(stored: Manifest, needed: NeededSchema | undefined): Promise<AuthorSchemas> {
    this.#building ??= buildProject({ names: [stored.name] });
    return authorSchemas(await this.#building.catch(() => undefined), stored, needed);
  }

  async toDraw(name: string): Promise<{ manifest: Manifest; fault?: string }> {
    const project = await buildProject({ dryRun: true, names: [name] });
    if (!lookUp(project, name)) requireSound(project);
    const errors = project.diagnostics.filter(({ severity }) => severity === 'error');
    const { manifest } = findWorkflow(project, name);
    return { manifest, fault: errors.find(({ workflow }) => workflow === manifest.name)?.code };
  }

  async #compile(names?: readonly string[]): Promise<BuildResult> {
    if (!this.#building) return compileProject(this.#options, names);
    const project = await this.#building;
    requireSound(project);
    return project;
  }
}
