import type { BuildResult } from '../../compiler/build/result.js';
import type { Engine, LoggedEvent } from '../../runtime/engine/api.js';
import { messageOf } from '../../runtime/errors.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Run } from '../../schemas/run/views.js';
import type { OutputOptions, StoreOptions } from '../options/common.js';
import { printAside } from '../process/output.js';
import { buildProject, findWorkflow, requireSound } from '../project/build.js';
import { authorSchemas, type NeededSchema } from '../project/schemas.js';
import { importHandlers } from '../project/workflows.js';
import { withEngine } from '../store/engine.js';
import { Progress } from './drive.js';

/** What a person says about a stored run. */
interface Decision {
  kind: keyof typeof EVENTS;
  runId: string;
  /** The manifest that the run is pinned to. */
  manifest: Manifest;
  needs: NeededSchema | undefined;
  /** `missing` says why the schema that it needs cannot be loaded. */
  record: (engine: Engine, missing: string | undefined) => Promise<Run>;
  drive: boolean;
}

const EVENTS = { answer: 'request-answered', resolution: 'node-resolved' } as const;

/** Records a decision before any handler is loaded, so that nothing wrong with the project can lose it. */
export async function recordThenDrive(options: OutputOptions & StoreOptions, decision: Decision): Promise<void> {
  const { kind, runId, manifest, needs, record, drive } = decision;
  const building = buildProject({ write: true });
  const { workflows, missing } = await authorSchemas(await building.catch(() => undefined), manifest, needs);

  const progress = new Progress(options, { workflow: manifest.name, id: runId });
  let isNew = false;
  const onEvent = (event: LoggedEvent): void => {
    isNew ||= event.type === EVENTS[kind];
    progress.onEvent(event);
  };
  const run = await withEngine(options, { workflows, onEvent }, (engine) => record(engine, missing));
  if (!isNew) printAside('note', `this ${kind} had already been recorded`);

  const stayPut = (error: unknown): Run => {
    printAside('warning', `the ${kind} is recorded, but the run could not go on: ${messageOf(error)}`);
    return run;
  };
  progress.finish(drive && run.status === 'running' ? await resume(run, building, progress).catch(stayPut) : run);
}

async function resume(run: Run, building: Promise<BuildResult>, progress: Progress): Promise<Run> {
  const project = await building;
  requireSound(project);
  const workflows = [await importHandlers(findWorkflow(project, run.workflow))];
  return progress.drive({ workflows }, (engine) => engine.resume(run.id));
}
