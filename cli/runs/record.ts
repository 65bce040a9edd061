import type { Engine, LoggedEvent } from '../../runtime/engine/api.js';
import { messageOf, RemandError } from '../../runtime/errors.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Run } from '../../schemas/run/views.js';
import type { OutputOptions, StoreOptions } from '../options/common.js';
import { CommandError, EXIT } from '../process/exit.js';
import { printAside } from '../process/output.js';
import { reportError } from '../process/report-error.js';
import type { Code, NeededSchema } from '../project/code.js';
import { openCode } from '../project/open-code.js';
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
  const code = await openCode(options);
  const { workflows, missing } = await code.toRecord(manifest, needs);

  const progress = new Progress(options, { workflow: manifest.name, id: runId });
  let isNew = false;
  let hasClosedRequest = false;
  const onEvent = (event: LoggedEvent): void => {
    isNew ||= event.type === EVENTS[kind];
    hasClosedRequest ||= event.type === 'request-closed';
    progress.onEvent(event);
  };
  const { run, refusal } = await withEngine(options, { workflows, onEvent }, async (engine) => {
    try {
      return { run: await record(engine, missing), refusal: undefined };
    } catch (thrown) {
      // A call that is turned down may still supersede a request, or expire one, and so leave the run with work.
      if (!hasClosedRequest || !(thrown instanceof RemandError)) throw thrown;
      return { run: await engine.get(runId), refusal: thrown };
    }
  });
  if (refusal && !options.json) process.exitCode = reportError(refusal);
  if (!refusal && !isNew) printAside('note', `this ${kind} had already been recorded`);

  const stayPut = (error: unknown): Run => {
    const stuck = `${refusal ? '' : `the ${kind} is recorded, but `}the run could not go on`;
    const isIncompatible = error instanceof RemandError && error.code === 'value-incompatible';
    // That reason is printed with the run.
    printAside('warning', isIncompatible ? stuck : `${stuck}: ${messageOf(error)}`);
    return isIncompatible ? { ...run, incompatible: run.incompatible ?? error.message } : run;
  };
  const reached = drive && run.status === 'running' ? await resume(run, code, progress).catch(stayPut) : run;
  if (refusal && options.json) {
    throw new CommandError(refusal.code, refusal.message, EXIT.failed, { ...refusal.details, run: reached });
  }
  progress.finish(reached);
}

async function resume(run: Run, code: Code, progress: Progress): Promise<Run> {
  return progress.drive(await code.toDrive(run.workflow), (engine) => engine.resume(run.id));
}
