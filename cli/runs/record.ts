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
  /** A note for the person, from the run and the events as `record` left them. */
  remark?: (run: Run, events: readonly LoggedEvent[]) => string | undefined;
}

const EVENTS = { answer: 'request-answered', resolution: 'node-resolved', message: 'message-received' } as const;

/** Records a decision before any handler is loaded, so that nothing wrong with the project can lose it. */
export async function recordThenDrive(options: OutputOptions & StoreOptions, decision: Decision): Promise<void> {
  const { kind, runId, manifest, needs, record, drive, remark } = decision;
  const code = await openCode(options);
  const { workflows, missing } = await code.toRecord(manifest, needs);

  const progress = new Progress(options, manifest, runId);
  const events: LoggedEvent[] = [];
  const hasWritten = (type: LoggedEvent['type']): boolean => events.some((event) => event.type === type);
  const onEvent = (event: LoggedEvent): void => {
    events.push(event);
    progress.onEvent(event);
  };
  const { run, refusal } = await withEngine(options, { workflows, onEvent }, async (engine) => {
    try {
      return { run: await record(engine, missing), refusal: undefined };
    } catch (thrown) {
      // A call that is turned down may still supersede a request, or expire one, and so leave the run with work.
      if (!hasWritten('request-closed') || !(thrown instanceof RemandError)) throw thrown;
      return { run: await engine.get(runId), refusal: thrown };
    }
  });
  if (refusal && !options.json) process.exitCode = reportError(refusal);
  if (!refusal && !hasWritten(EVENTS[kind])) printAside('note', `this ${kind} had already been recorded`);

  const note = remark?.(run, events);
  if (note) printAside('note', note);

  const reached = drive ? await goOn(run, progress, refusal ? undefined : kind, code) : run;
  if (refusal && options.json) {
    throw new CommandError(refusal.code, refusal.message, EXIT.failed, { ...refusal.details, run: reached });
  }
  progress.finish(reached);
}

/** Drives a run that has work to do. If that fails, it warns, and says that what is `recorded` stands. */
export async function goOn(run: Run, progress: Progress, recorded: string | undefined, code: Code): Promise<Run> {
  if (run.status !== 'running') return run;
  try {
    return await progress.drive(await code.toDrive(run.workflow), (engine) => engine.resume(run.id));
  } catch (error) {
    const stuck = `${recorded ? `the ${recorded} is recorded, but ` : ''}the run could not go on`;
    const fault = error instanceof RemandError ? error.code : undefined;
    const isIncompatible = fault === 'value-incompatible';
    // The engine's advice is to migrate, which a run that is ending cannot do.
    const isOutdated = fault === 'migration-needed' && run.ending !== undefined;
    // Those reasons are printed with the run.
    printAside('warning', isIncompatible || isOutdated ? stuck : `${stuck}: ${messageOf(error)}`);
    if (isOutdated) return { ...run, needsMigration: true };
    return isIncompatible ? { ...run, incompatible: run.incompatible ?? messageOf(error) } : run;
  }
}
