import { once } from 'node:events';
import type { Chunk, Engine, LoggedEvent } from '../../runtime/engine/api.js';
import { type ToolLayout, toolLayout } from '../../runtime/presentation/calls.js';
import { ItemSummary, isOfTool, itemOf, type TimelineEntry } from '../../runtime/presentation/items.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Run, RunStatus } from '../../schemas/run/views.js';
import type { OutputOptions, StoreOptions } from '../options/common.js';
import { CommandError, EXIT, type ExitCode } from '../process/exit.js';
import { print, printJson, printPart } from '../process/output.js';
import { interruption } from '../process/signals.js';
import { openCode } from '../project/open-code.js';
import { ChunkWriter } from '../render/chunks.js';
import { command } from '../render/command.js';
import { EventFormatter } from '../render/event.js';
import { outcomeLines } from '../render/outcome.js';
import { headline } from '../render/timeline.js';
import { type OpenOptions, withEngine } from '../store/engine.js';
import { ItemCounter } from './item-counter.js';

/** Only a run that has passed gives 0, so that `remand run x && announce` is safe. */
const RUN_EXIT: Record<RunStatus, ExitCode> = {
  passed: EXIT.ok,
  declined: EXIT.declined,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
  paused: EXIT.paused,
  running: EXIT.paused,
};

/** The outcome that follows says these better. */
const UNSAID: readonly LoggedEvent['type'][] = ['run-started', 'run-passed', 'run-declined', 'run-failed'];

/** Shows one run as it moves, and then where it stands. */
export class Progress {
  readonly #options: OutputOptions & StoreOptions;
  readonly #manifest: Manifest;
  readonly #formatter = new EventFormatter();
  readonly #tools: ToolLayout;
  readonly #summary: ItemSummary<LoggedEvent>;
  readonly #chunks = new ChunkWriter((text) => {
    this.#counter?.clear();
    printPart(text);
  });
  #counter: ItemCounter | undefined;
  #runId: string | undefined;
  #hasPrinted = false;

  /** Without `runId`, it follows the run of the first `run-started` event. */
  constructor(options: OutputOptions & StoreOptions, manifest: Manifest, runId?: string) {
    this.#options = options;
    this.#manifest = manifest;
    this.#runId = runId;
    this.#tools = toolLayout([manifest]);
    this.#summary = new ItemSummary(this.#tools);
  }

  readonly onEvent = (event: LoggedEvent): void => {
    const { runId } = event;
    if (event.type === 'run-started') this.#runId = runId;
    if (this.#options.json || runId !== this.#runId) return;
    const hadNoWait = event.type === 'run-dequeued' && this.#hasPrinted && event.seq === 2;
    if (hadNoWait) return;
    this.#begin(runId);
    if ('label' in event) this.#chunks.end(event);
    if (itemOf(event) !== undefined && !isOfTool(event, this.#tools)) this.#counter?.update(runId);
    this.#print(this.#summary.add(event));
  };

  readonly #onChunk = (chunk: Chunk): void => {
    if (this.#options.json || chunk.runId !== this.#runId) return;
    this.#begin(chunk.runId);
    this.#chunks.add(chunk);
  };

  /** Runs handlers until the run pauses or ends. A signal stops that cleanly, and leaves the run to be resumed. */
  async drive(engineOptions: OpenOptions, go: (engine: Engine) => Promise<Run>): Promise<Run> {
    const interrupted = once(interruption(), 'abort').then((): never => {
      const resume = this.#runId ? `; go on with: ${command(this.#options, 'resume', this.#runId)}` : '';
      throw new CommandError('interrupted', `stopped before the run paused or ended${resume}`);
    });
    // A signal may come when the run has already settled, and then nothing is listening.
    interrupted.catch(() => {});
    try {
      return await withEngine(
        this.#options,
        { ...engineOptions, onEvent: this.onEvent, onChunk: this.#onChunk },
        (engine) => {
          this.#counter = new ItemCounter(engine, () => this.#chunks.isLineOpen);
          return Promise.race([go(engine), interrupted]);
        },
      );
    } finally {
      this.#counter?.stop();
      this.#chunks.flush();
      this.#print(this.#summary.flush());
    }
  }

  finish(run: Run): void {
    this.#print(this.#summary.flush());
    if (this.#options.json) printJson(run);
    else print(this.#hasPrinted ? [] : headline(run), '', outcomeLines(run, this.#manifest, this.#options));
  }

  #begin(runId: string): void {
    if (!this.#hasPrinted) print(headline({ workflow: this.#manifest.name, id: runId }));
    this.#hasPrinted = true;
  }

  #print(entries: readonly TimelineEntry<LoggedEvent>[]): void {
    const said = entries.filter(({ event }) => !UNSAID.includes(event.type));
    const lines = said.flatMap((entry) => this.#formatter.lines(entry, '  ', '  '));
    if (lines.length === 0) return;
    this.#chunks.flush();
    this.#counter?.clear();
    print(lines);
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
  const [stored, manifest] = await withEngine(options, { workflows: [] }, (engine) =>
    Promise.all([engine.get(runId), engine.manifest(runId)]),
  );
  const loaded = await (await openCode(options)).toDrive(stored.workflow);
  const progress = new Progress(options, manifest, stored.id);
  const run = await progress.drive(loaded, (engine) => go(engine, stored.id));
  progress.finish(run);
  process.exitCode = exitCodeOf(run);
}
