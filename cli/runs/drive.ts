import { once } from 'node:events';
import type { Engine, LoggedEvent } from '../../runtime/engine/api.js';
import type { Run, RunStatus } from '../../schemas/run/views.js';
import type { OutputOptions, StoreOptions } from '../options/common.js';
import { CommandError, EXIT, type ExitCode } from '../process/exit.js';
import { print, printJson } from '../process/output.js';
import { interruption } from '../process/signals.js';
import { openCode } from '../project/open-code.js';
import { command } from '../render/command.js';
import { EventFormatter } from '../render/event.js';
import { outcomeLines } from '../render/outcome.js';
import { headline } from '../render/timeline.js';
import { type OpenOptions, withEngine } from '../store/engine.js';

/** Only a run that has passed gives 0, so that `remand run x && announce` is safe. */
const RUN_EXIT: Record<RunStatus, ExitCode> = {
  passed: EXIT.ok,
  declined: EXIT.declined,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
  paused: EXIT.paused,
  running: EXIT.paused,
};

/** Shows one run as it moves, and then where it stands. */
export class Progress {
  readonly #options: OutputOptions & StoreOptions;
  readonly #formatter = new EventFormatter();
  #run: Pick<Run, 'workflow' | 'id'> | undefined;
  #hasPrinted = false;

  /** Without `run`, it follows the run of the first `run-started` event. */
  constructor(options: OutputOptions & StoreOptions, run?: Pick<Run, 'workflow' | 'id'>) {
    this.#options = options;
    this.#run = run;
  }

  readonly onEvent = (event: LoggedEvent): void => {
    if (event.type === 'run-started') this.#run = { workflow: event.workflow, id: event.runId };
    if (this.#options.json || event.runId !== this.#run?.id) return;
    if (!this.#hasPrinted) print(headline(this.#run));
    this.#hasPrinted = true;
    if (['run-started', 'run-passed', 'run-failed'].includes(event.type)) return;
    const lines = this.#formatter.lines(event, '  ', '  ');
    if (lines.length > 0) print(lines);
  };

  /** Runs handlers until the run pauses or ends. A signal stops that cleanly, and leaves the run to be resumed. */
  drive(engineOptions: OpenOptions, go: (engine: Engine) => Promise<Run>): Promise<Run> {
    const interrupted = once(interruption(), 'abort').then((): never => {
      const resume = this.#run ? `; go on with: ${command(this.#options, 'resume', this.#run.id)}` : '';
      throw new CommandError('interrupted', `stopped before the run paused or ended${resume}`);
    });
    // A signal may come when the run has already settled, and then nothing is listening.
    interrupted.catch(() => {});
    const options = { ...engineOptions, onEvent: this.onEvent };
    return withEngine(this.#options, options, (engine) => Promise.race([go(engine), interrupted]));
  }

  finish(run: Run): void {
    if (this.#options.json) printJson(run);
    else print(this.#hasPrinted ? [] : headline(run), '', outcomeLines(run, this.#options));
  }
}

export function exitCodeOf({ status }: Run): ExitCode {
  return RUN_EXIT[status];
}

/** Drives a stored run with the handlers of its workflow. */
export async function driveStoredRun(
  runId: string,
  options: OutputOptions & StoreOptions,
  go: (engine: Engine, runId: string) => Promise<Run>,
): Promise<void> {
  const stored = await withEngine(options, { workflows: [] }, (engine) => engine.get(runId));
  const loaded = await (await openCode(options)).toDrive(stored.workflow);
  const progress = new Progress(options, stored);
  const run = await progress.drive(loaded, (engine) => go(engine, stored.id));
  progress.finish(run);
  process.exitCode = exitCodeOf(run);
}
