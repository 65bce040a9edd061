import type { LoggedEvent } from '../../runtime/engine/api.js';
import { type ToolLayout, toolLayout } from '../../runtime/presentation/calls.js';
import { describeEvent } from '../../runtime/presentation/event.js';
import { ItemSummary, type TimelineEntry } from '../../runtime/presentation/items.js';
import { localTime } from '../../runtime/presentation/time.js';
import type { Workflow } from '../../runtime/workflow.js';
import { printable } from '../../schemas/values/text.js';
import type { OutputOptions } from '../options/common.js';
import { colours, print, printAside } from '../process/output.js';
import { EventFormatter } from './event.js';

/** A worker is not told that a run has paused, so nothing is held back for longer than this. */
const MOST_HELD_MS = 2000;

/** Prints the events of many runs as they come, each with its time and its run. With `--json`, only warnings. */
export class WorkerLog {
  readonly #json: boolean | undefined;
  readonly #tools: ToolLayout;
  readonly #print: (lines: string[]) => void;
  readonly #formatter = new EventFormatter();
  readonly #summaries = new Map<string, ItemSummary<LoggedEvent>>();
  #timer: NodeJS.Timeout | undefined;

  constructor({ json }: OutputOptions, workflows: readonly Workflow[], printLines: (lines: string[]) => void = print) {
    this.#json = json;
    this.#tools = toolLayout(workflows.map(({ manifest }) => manifest));
    this.#print = printLines;
  }

  readonly onEvent = (event: LoggedEvent): void => {
    const { runId } = event;
    if (this.#json) {
      if (event.type === 'late-success') printAside('warning', `run ${runId}: ${describeEvent(event)?.sentence}`);
      return;
    }
    const summary = this.#summaries.get(runId) ?? new ItemSummary<LoggedEvent>(this.#tools);
    this.#summaries.set(runId, summary);
    this.#timer ??= setTimeout(this.flush, MOST_HELD_MS).unref();
    this.#show(summary.add(event));
  };

  /** Prints what has been held back, and forgets every run, so that paused ones take no memory. */
  readonly flush = (): void => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const summary of this.#summaries.values()) this.#show(summary.flush());
    this.#summaries.clear();
  };

  #show(entries: readonly TimelineEntry<LoggedEvent>[]): void {
    const lines = entries.flatMap((entry) => {
      const { day, clock } = localTime(entry.event.at);
      return this.#formatter.lines(entry, colours.dim(`${day} ${clock}  ${printable(entry.event.runId)}  `), '  ');
    });
    if (lines.length > 0) this.#print(lines);
  }
}
