import type { Engine } from '../../runtime/engine/api.js';
import { print } from '../process/output.js';
import { StatusLine } from '../process/status-line.js';
import { countLines } from '../render/items.js';

/** A log keeps every line, so it gets few. */
const INTERVAL_MS = process.stdout.isTTY ? 200 : 15_000;
/** Reading a run of thousands of items takes a while, and may have only this share of the time. */
const MOST_LOAD = 0.05;

/** Says in one line how far the items of a run have come. At a terminal that line is rewritten in place. */
export class ItemCounter {
  readonly #engine: Engine;
  readonly #isLineOpen: () => boolean;
  readonly #line = new StatusLine();
  #timer: NodeJS.Timeout | undefined;
  #waitMs = INTERVAL_MS;
  #isStopped = false;

  /** It keeps quiet while `isLineOpen`, as when a handler's text is coming in. */
  constructor(engine: Engine, isLineOpen: () => boolean) {
    this.#isLineOpen = isLineOpen;
    this.#engine = engine;
  }

  /** Something has happened that may change the counts. */
  update(runId: string): void {
    this.#timer ??= setTimeout(() => void this.#count(runId), this.#waitMs).unref();
  }

  clear(): void {
    this.#line.clear();
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    this.clear();
  }

  async #count(runId: string): Promise<void> {
    const began = performance.now();
    this.#timer = undefined;
    // Whatever keeps the run from being read also stops the call that drives it, which reports it.
    const run = await this.#engine.get(runId).catch(() => undefined);
    if (!run || this.#isStopped || this.#isLineOpen()) return;
    const counts = countLines(run.nodes.filter(({ status }) => status !== 'passed')).join(' · ');
    this.#waitMs = Math.max(INTERVAL_MS, (performance.now() - began) / MOST_LOAD);
    if (counts === '') this.clear();
    else if (process.stdout.isTTY) this.#line.show(`  … ${counts}`);
    else print(`  … ${counts}`);
  }
}
