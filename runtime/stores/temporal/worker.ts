import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkOptions } from '../../engine/api.js';
import { warn } from '../../engine/listener.js';
import { pinOf } from '../../engine/sessions/preparation.js';
import { RemandError } from '../../errors.js';
import type { Driver } from './driver.js';
import type { Call } from './polling/messages.js';
import { Poller } from './polling/poller.js';
import { codeQueue } from './protocol.js';

const MOST_RUNS = 100;
/** Runs that only wait, for a retry's backoff say, must not keep a worker's handlers idle. */
const SPARE_RUNS = 8;
const AFTER_FAILURE_MS = 1000;

/** Answers the calls of runs that need a driver and have this engine's code. */
export class Worker {
  readonly #driver: Driver;
  readonly #most: number;
  readonly #onError: (error: RemandError) => void;
  readonly #stop = new AbortController();
  /** What was last told of each run that cannot move, and of the server. Temporal goes on offering such runs. */
  readonly #told = new Map<string, string>();

  constructor(
    driver: Driver,
    concurrency: number | undefined,
    { onError = ({ message }) => warn(message) }: WorkOptions,
  ) {
    this.#driver = driver;
    this.#most = Math.min((concurrency ?? MOST_RUNS) + SPARE_RUNS, MOST_RUNS);
    this.#onError = onError;
    setMaxListeners(0, this.#stop.signal);
  }

  readonly stop = (): void => this.#stop.abort();

  async run(): Promise<void> {
    const { signal } = this.#stop;
    const stopped = once(signal, 'abort');
    while (!signal.aborted) {
      try {
        await this.#driver.ready(() => this.#poll(stopped));
      } catch (error) {
        this.#report(error);
        await Promise.race([sleep(AFTER_FAILURE_MS), stopped]);
      }
    }
  }

  async #poll(stopped: Promise<unknown>): Promise<void> {
    const { registry, runs } = this.#driver;
    const { engine, endpoint, taskQueue } = runs.server;
    const queues = registry
      .drivers()
      .map(({ plan: { manifest } }) => codeQueue(taskQueue, manifest.name, manifest.fingerprint));
    // Without handlers, a worker still fires timers.
    if (queues.length === 0 || this.#stop.signal.aborted) return void (await stopped);
    const duty = { kind: 'drive', queues, most: this.#most } as const;
    const poller = new Poller({ endpoint, identity: engine, duty }, (call) => this.#drive(call));
    await Promise.race([stopped, poller.ready.then(() => poller.stopped)]);
    await poller.stop();
  }

  async #drive({ work: { key } }: Call): Promise<void> {
    const { signal } = this.#stop;
    try {
      const run = signal.aborted ? undefined : await this.#driver.runs.current(key);
      // A run that was migrated since it called has called again, on another queue.
      if (run && this.#driver.registry.canDrive(pinOf(run.state))) await this.#driver.resume(run, signal);
      this.#told.delete(key);
      this.#told.delete('');
    } catch (error) {
      this.#report(error, key);
      throw error;
    }
  }

  #report(error: unknown, key = ''): void {
    if (!(error instanceof RemandError)) throw error;
    const subject = error.code === 'store-unavailable' ? '' : key;
    if (this.#told.get(subject) === error.message) return;
    this.#told.set(subject, error.message);
    this.#onError(error);
  }
}
