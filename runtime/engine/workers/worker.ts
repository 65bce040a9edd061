import { once, setMaxListeners } from 'node:events';
import { RemandError } from '../../errors.js';
import type { WorkOptions } from '../api.js';
import { warn } from '../listener.js';
import { isGone } from '../log/reading.js';
import type { Runs } from '../log/runs.js';
import type { WorkflowRegistry } from '../registry.js';
import type { Driver } from '../sessions/driver.js';
import { type Dispatch, isStoreFailure, type RunIndex, type Taker } from '../store.js';

interface WorkerDependencies {
  readonly runs: Runs;
  readonly registry: WorkflowRegistry;
  readonly driver: Driver;
  readonly concurrency: number | undefined;
}

/** Without a `concurrency`, a worker still leaves runs for other workers to take. */
const USUAL_RUNS = 100;
const AFTER_FAILURE_MS = 1000;

/** Takes the runs that the store hands out: those that need a driver, and those with a timer that is due. */
export class Worker implements Taker {
  readonly #dependencies: WorkerDependencies;
  readonly #onError: (error: RemandError) => void;
  readonly #stop = new AbortController();
  #dispatch: Dispatch | undefined;
  #driving = 0;
  /** What was last told of each run that cannot move, and under '' of the store, so that nothing is told twice. */
  readonly #told = new Map<string, string>();

  constructor(dependencies: WorkerDependencies, { onError = ({ message }) => warn(message) }: WorkOptions) {
    this.#dependencies = dependencies;
    this.#onError = onError;
    setMaxListeners(0, this.#stop.signal);
  }

  async run(): Promise<void> {
    const stopped = once(this.#stop.signal, 'abort');
    this.#dispatch = this.#dependencies.runs.store.dispatch(this);
    await stopped;
    await this.#dispatch.stop();
    this.#dependencies.driver.capacity.handlers.onSpare.delete(this.wake);
  }

  readonly stop = (): void => this.#stop.abort();

  readonly wake = (): void => this.#dispatch?.wake();

  versions(): Pick<RunIndex, 'workflow' | 'fingerprint'>[] {
    return this.#dependencies.registry
      .drivers()
      .map(({ plan: { manifest } }) => ({ workflow: manifest.name, fingerprint: manifest.fingerprint }));
  }

  room(): number {
    const { driver, concurrency = USUAL_RUNS } = this.#dependencies;
    const { handlers } = driver.capacity;
    if (handlers.free <= 0) handlers.onSpare.add(this.wake);
    return Math.max(0, Math.min(handlers.free, concurrency - this.#driving));
  }

  async drive(runId: string): Promise<boolean> {
    const { runs, registry, driver } = this.#dependencies;
    const options = { signal: this.#stop.signal, isWorker: true };
    this.#driving++;
    try {
      return await this.#attempt(runId, () =>
        // A run that was migrated after it was handed out is another worker's.
        runs.read(
          runId,
          (state, replica) =>
            registry.findDriver(state.plan.manifest.fingerprint) &&
            driver.resumeFrom(state, replica, () => undefined, options),
        ),
      );
    } finally {
      this.#driving--;
      this.wake();
    }
  }

  tick(runId: string): Promise<boolean> {
    return this.#attempt(runId, () =>
      this.#dependencies.runs.write(runId, { starts: 'reading', decide() {} }, () => {}),
    );
  }

  failed(error: RemandError): void {
    this.#tell('', error);
  }

  async #attempt(runId: string, action: () => Promise<unknown>): Promise<boolean> {
    try {
      await action();
      this.#told.delete(runId);
      this.#told.delete('');
      return true;
    } catch (thrown) {
      if (!(thrown instanceof RemandError)) throw thrown;
      const isOfStore = isStoreFailure(thrown);
      if (!isGone(thrown)) this.#tell(isOfStore ? '' : runId, thrown);
      if (isOfStore) await this.#pause();
      return isOfStore;
    }
  }

  #tell(subject: string, error: RemandError): void {
    if (this.#told.get(subject) === error.message) return;
    this.#told.set(subject, error.message);
    this.#onError(error);
  }

  #pause(): Promise<void> {
    const { signal } = this.#stop;
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', end);
        resolve();
      };
      const timer = setTimeout(end, signal.aborted ? 0 : AFTER_FAILURE_MS);
      signal.addEventListener('abort', end);
    });
  }
}
