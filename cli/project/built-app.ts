import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { engineFields } from '../../runtime/engine/calls/options.js';
import { lazy } from '../../runtime/engine/lazy.js';
import { compiledSchema, WorkflowRegistry } from '../../runtime/engine/registry.js';
import { describeIssues, issuesOf } from '../../runtime/engine/values/parse.js';
import { messageOf, RemandError } from '../../runtime/errors.js';
import type { Workflow } from '../../runtime/workflow.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import { CommandError } from '../process/exit.js';
import { withoutExit } from '../process/loading.js';
import { reportEarlyExit } from '../process/report-error.js';
import type { AuthorSchemas, Code, LoadedCode, NeededSchema } from './code.js';
import { enterProject } from './folders.js';
import { unknownWorkflow } from './names.js';

const workflowSchema = z.custom<Workflow>(
  (value) => compiledSchema.safeParse(value).success,
  'expected the default export of a handlers file',
);
const appSchema = z.strictObject({
  workflows: z.array(workflowSchema).min(1, 'expected at least one'),
  services: engineFields.services,
});

/** The module that `--app` names. It needs no source file, and nothing is compiled. */
export class BuiltApp implements Code {
  readonly toDriveAll: () => Promise<LoadedCode>;

  constructor(file: string) {
    this.toDriveAll = lazy(() => loadApp(file));
  }

  async toStart(name: string): Promise<LoadedCode & { workflow: Workflow }> {
    const app = await this.toDriveAll();
    const workflow = app.workflows.findLast((each) => each.name === name);
    if (!workflow) throw unknownWorkflow(name, 'the app', app.workflows);
    return { ...app, workflow };
  }

  async toDrive(name: string): Promise<LoadedCode> {
    const { workflow: _, ...app } = await this.toStart(name);
    return app;
  }

  async toMigrate(): Promise<readonly Workflow[]> {
    return (await this.toDriveAll()).workflows;
  }

  toList(): Promise<readonly Workflow[]> {
    return this.toMigrate();
  }

  async toRecord({ name }: Manifest, needed: NeededSchema | undefined): Promise<AuthorSchemas> {
    try {
      return { workflows: (await this.toStart(name)).workflows };
    } catch (thrown) {
      return { workflows: [], missing: needed && messageOf(thrown) };
    }
  }

  async toDraw(name: string): Promise<{ manifest: Manifest }> {
    return { manifest: (await this.toStart(name)).workflow.manifest };
  }
}

async function loadApp(file: string): Promise<LoadedCode> {
  enterProject();
  process.off('exit', reportEarlyExit).on('exit', reportEarlyExit);
  try {
    const exported = await withoutExit(() => defaultExportOf(file));
    if (workflowSchema.safeParse(exported).success)
      throw new Error(
        'it is a handlers file: name a module that imports it, and has `export default { workflows: [it] }`',
      );
    const { data, error } = appSchema.safeParse(exported);
    if (error)
      throw new Error(`its default export must be { workflows, services? }: ${describeIssues(issuesOf(error))}`);
    // An engine would refuse these too, but only once it had opened its database.
    new WorkflowRegistry(data.workflows);
    return data;
  } catch (cause) {
    const code = cause instanceof RemandError ? cause.code : 'load-failed';
    throw Object.assign(new CommandError(code, `${file} cannot be loaded: ${messageOf(cause)}`), { cause });
  }
}

async function defaultExportOf(file: string): Promise<unknown> {
  // While an application is being written, this is how its handlers get their services without a build.
  if (/\.[cm]?tsx?$/.test(file)) {
    const { importModule } = await import('../../compiler/load/import-module.js');
    return (await importModule(file)).default;
  }
  const { default: exported } = await import(pathToFileURL(file).href);
  // A compiler that writes CommonJS puts `export default` one level down.
  return exported?.__esModule === true ? exported.default : exported;
}
