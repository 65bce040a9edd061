import { isUnderWay, needsDriver, needsUpdate, type RunState } from '../../machine/index.js';
import type { LateOutcome } from '../handlers/executions.js';
import { guardProcess } from '../handlers/isolation.js';
import type { Replica } from '../log/replica.js';
import { type Runs, settle, type View } from '../log/runs.js';
import { type LoadedWorkflow, pinOf, type WorkflowRegistry } from '../registry.js';
import type { CallerOptions } from './callers.js';
import { storeLateOutcome, warnOfLoss } from './outcomes.js';
import { Session, type SessionDependencies } from './session.js';
import { Capacity } from './slots.js';
import { updateRun } from './updates.js';

/** Keeps one session for each run that this engine drives. */
export class Driver {
  readonly capacity: Capacity;
  readonly #dependencies: SessionDependencies;
  readonly #sessions = new Map<string, Session>();
  readonly #lateWrites = new Set<Promise<void>>();
  readonly #closeEngine: () => Promise<void>;
  #unguard: (() => void) | undefined;
  #phase: 'open' | 'closing' | 'closed' = 'open';

  constructor(
    runs: Runs,
    registry: WorkflowRegistry,
    concurrency: number | undefined,
    closeEngine: () => Promise<void>,
    emit: SessionDependencies['emit'],
  ) {
    this.#closeEngine = closeEngine;
    this.capacity = new Capacity(concurrency);
    const ended = (runId: string): void => void this.#sessions.delete(runId);
    this.#dependencies = { runs, registry, capacity: this.capacity, reportLate: this.#reportLate, ended, emit };
  }

  /** Drives a run until it pauses or ends. Throws if the loaded code cannot. */
  resume<Result>(runId: string, view: View<Result>, options: CallerOptions = {}): Promise<Result> {
    const { runs, registry } = this.#dependencies;
    const known = this.isOpen ? runs.lastKnown(runId) : undefined;
    const loaded = known && registry.findDriver(known.plan.manifest.fingerprint);
    // A session's first write takes the lease, and so finds out if the run has moved on.
    if (loaded && needsDriver(known) && !needsUpdate(known, loaded.plan)) {
      return this.drive(runId, (state, replica) => this.resumeFrom(state, replica, view, options), options);
    }
    return runs.read(runId, (state, replica) => this.resumeFrom(state, replica, view, options));
  }

  /** As `resume`, from within a view. */
  async resumeFrom<Result>(
    state: RunState,
    replica: Replica,
    view: View<Result>,
    options: CallerOptions = {},
  ): Promise<Result> {
    const { runId } = state.started;
    const hasWork = isUnderWay(state);
    const loaded = this.#phase === 'open' && !options.signal?.aborted ? this.#driverOf(state, hasWork) : undefined;
    if (loaded && !replica.isLeased && needsUpdate(state, loaded.plan)) {
      return updateRun(this.#dependencies.runs, state, loaded, (updated, stored) =>
        this.resumeFrom(updated, stored, view, options),
      );
    }
    return loaded && hasWork ? this.drive(runId, view, options) : view(state, replica);
  }

  /** A paused run has nothing to drive, but this is the moment to hear that the code no longer fits it. */
  #driverOf(state: RunState, hasWork: boolean): LoadedWorkflow | undefined {
    const { registry } = this.#dependencies;
    const pin = pinOf(state);
    if (hasWork || (!state.end && registry.needsMigration(pin))) return registry.driver(pin);
    return state.end ? undefined : registry.findDriver(pin.fingerprint);
  }

  get isOpen(): boolean {
    return this.#phase === 'open';
  }

  /** Joins the run's session. Only while the driver is open. */
  drive<Result>(runId: string, view: View<Result>, options: CallerOptions): Promise<Result> {
    this.#unguard ??= guardProcess(this.#closeEngine);
    const session = this.#sessions.get(runId) ?? new Session(runId, this.#dependencies);
    this.#sessions.set(runId, session);
    return settle(view, (reader) => session.join(reader, options));
  }

  async close(): Promise<void> {
    this.#phase = 'closing';
    await Promise.all([...this.#sessions.values()].map((session) => session.close()));
    this.#phase = 'closed';
    await Promise.all(this.#lateWrites);
    this.#unguard?.();
  }

  readonly #reportLate = (late: LateOutcome): void => {
    if (this.#phase === 'closed') {
      warnOfLoss(late, 'the engine has been closed');
      return;
    }
    const writing = storeLateOutcome(this.#dependencies.runs, late, () => this.#reportLate(late));
    this.#lateWrites.add(writing);
    void writing.finally(() => this.#lateWrites.delete(writing));
  };
}
