import {
  type Effect,
  isUnderWay,
  needsDriver,
  needsUpdate,
  nextTimer,
  type Outcome,
  type RunState,
} from '../../machine/index.js';
import type { Channel } from '../handlers/execution.js';
import { Executions, type LateOutcome } from '../handlers/executions.js';
import { isGone } from '../log/reading.js';
import type { Replica } from '../log/replica.js';
import type { Reader, RunQueue, Writer } from '../log/run-queue.js';
import type { Runs } from '../log/runs.js';
import type { Transaction } from '../log/transaction.js';
import type { LoadedWorkflow, WorkflowRegistry } from '../registry.js';
import { Alarm } from './alarm.js';
import { type CallerOptions, Callers } from './callers.js';
import { Journals } from './journals.js';
import { settleIn } from './outcomes.js';
import type { Capacity, Slots } from './slots.js';
import { updateRun } from './updates.js';
import { Verifications } from './verifications.js';

// A session drives one run in one engine. In each of the run's transactions it stores the outcomes of its handlers,
// takes or keeps the lease, and lets the machine start what can start; once that is stored, it calls the handlers.
// While another engine has the lease, it only watches. It ends when its handlers have reported and nobody waits for more.

/** What the sessions of one engine share. */
export interface SessionDependencies {
  readonly runs: Runs;
  readonly registry: WorkflowRegistry;
  readonly capacity: Capacity;
  /** Stores an outcome that may come long after the session has ended. */
  readonly reportLate: (late: LateOutcome) => void;
  readonly ended: (runId: string) => void;
  readonly emit: Channel['emit'];
}

/** What the session put into the open transaction. */
interface Decision {
  readonly loaded?: LoadedWorkflow;
  readonly settled: readonly number[];
  readonly effects: readonly Effect[];
  /** The slots that it ran out of. */
  readonly lack?: Slots;
}

const NOTHING: Decision = { settled: [], effects: [] };
const AFTER_FAILURE_MS = 250;

export class Session implements Writer {
  readonly #runId: string;
  readonly #dependencies: SessionDependencies;
  readonly #queue: RunQueue;
  readonly #executions: Executions;
  #journals: Journals;
  readonly #callers: Callers;
  readonly #alarm: Alarm;
  readonly #stopWatching: () => void;
  /** Outcomes that are not known to be stored. They outlast a failed write, so a full disk loses none. */
  readonly #outcomes = new Map<number, Outcome>();
  readonly #verifications: Verifications;
  #decision = NOTHING;
  /** The log that the handlers here belong to. */
  #log: readonly unknown[] | undefined;
  /** The revision of the log when it was last searched for handlers that are not running here. */
  #recoveredAt: number | undefined;
  #isUpdating = false;
  #onClosed: (() => void) | undefined;
  #hasEnded = false;

  constructor(runId: string, dependencies: SessionDependencies) {
    const { runs, capacity, reportLate } = dependencies;
    this.#runId = runId;
    this.#dependencies = dependencies;
    this.#executions = new Executions(capacity, {
      settled: (execution, outcome) => {
        this.#outcomes.set(execution, outcome);
        this.#wake();
      },
      late: reportLate,
    });
    this.#journals = new Journals(this.#wake, dependencies.emit);
    this.#callers = new Callers(this.#executions, this.#wake);
    this.#verifications = new Verifications(capacity.handlers, this.#wake);
    this.#alarm = new Alarm(runs.store, this.#wake);
    this.#queue = runs.queue(runId);
    this.#queue.setSession(this);
    this.#stopWatching = runs.store.watch(runId, () => this.#queue.wake(true));
  }

  join(reader: Reader, options: CallerOptions): void {
    this.#callers.add(reader, options);
    this.#wake();
  }

  /** Winds down for good. If nothing can be stored, the next driver finds the handlers interrupted. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      this.#onClosed = resolve;
      this.#callers.windDown();
    });
  }

  readonly #wake = (): void => {
    if (!this.#hasEnded) this.#queue.wake();
  };

  decide(transaction: Transaction, replica: Replica): void {
    const { state } = transaction;
    this.#followLog(replica);
    this.#journals.decide(transaction);
    const settled: number[] = [];
    for (const [execution, outcome] of this.#outcomes) {
      if (transaction.isFull) break;
      settleIn(transaction, execution, outcome);
      settled.push(execution);
    }
    const loaded = this.#driverOf(state);
    const hasLease = transaction.holdsLease || (loaded !== undefined && !replica.isLeased && needsDriver(state));
    if (hasLease && (!transaction.holdsLease || this.#recoveredAt !== replica.revision)) {
      transaction.run({ type: 'recover', alive: new Set([...this.#executions.running, ...this.#outcomes.keys()]) });
      this.#recoveredAt = replica.revision;
    }
    const mayStart = hasLease && loaded && !needsUpdate(state, loaded.plan) && settled.length === this.#outcomes.size;
    const effects = this.#schedule(mayStart ? transaction : undefined);
    this.#decision = {
      loaded,
      settled,
      effects,
      lack: mayStart ? this.#dependencies.capacity.lackOf(state) : undefined,
    };
    transaction.holdsLease = hasLease && (state.executions.size > 0 || (loaded !== undefined && needsDriver(state)));
  }

  /** Lets the machine start what it can, and takes the slots for that. */
  #schedule(transaction: Transaction | undefined): readonly Effect[] {
    const { capacity } = this.#dependencies;
    const verified = this.#verifications.takeResults();
    this.#verifications.reserve(0);
    const effects =
      transaction?.run(
        { type: 'tick' },
        { slots: capacity.handlers.free, suspectSlots: capacity.suspects.free, verified },
      ) ?? [];
    const starts = effects.filter((effect) => effect.type === 'execute');
    for (const start of starts) capacity.take(start);
    this.#verifications.reserve(effects.length - starts.length);
    return effects;
  }

  undo(): void {
    for (const effect of this.#decision.effects)
      if (effect.type === 'execute') this.#dependencies.capacity.give(effect);
    this.#decision = NOTHING;
  }

  stored(state: RunState, replica: Replica): void {
    const { loaded, settled, effects, lack } = this.#decision;
    this.#decision = NOTHING;
    for (const execution of settled) this.#outcomes.delete(execution);
    for (const effect of effects) {
      if (effect.type === 'verify') this.#verifications.start(effect);
      else if (loaded) {
        const { workflow, services } = loaded;
        this.#executions.start(Object.assign(effect, { state, workflow, services, channel: this.#journals }));
      }
    }
    this.#executions.reconcile(state, { revision: replica.revision, unstored: this.#outcomes.size });
    this.#journals.stored(state, loaded !== undefined);
    this.#dependencies.capacity.wait(this.#wake, lack);
    this.#alarm.set(nextTimer(state));

    // Callers may have come or gone while the write was under way.
    if (this.#outcomes.size > 0 || loaded !== this.#driverOf(state)) this.#wake();
    else if (replica.holdsLease) this.#updateIfNeeded(state, loaded);
    else if (this.#executions.size === 0) this.#rest(state, replica);
  }

  /** Nothing can be done here now. Callers that do not wait for a timer or for another engine are told how it stands. */
  #rest(state: RunState, replica: Replica): void {
    const waits = this.#callers.wantWaiting && this.#driverOf(state) !== undefined && isUnderWay(state);
    const callers = this.#callers.remove(waits ? 'workers' : 'all');
    if (!waits) this.#end();
    for (const caller of callers) caller.stored(state, replica);
  }

  /** Callers hear of the failure at once. The session stays only to store its outcomes and give up the lease. */
  failed(error: unknown, replica: Replica): void {
    for (const caller of this.#callers.remove('all')) caller.failed(error);
    this.#verifications.reserve(0);
    this.#dependencies.capacity.wait(this.#wake, undefined);
    const isFinal = isGone(error) || this.#onClosed !== undefined;
    if (isFinal) {
      this.#executions.interrupt();
      this.#executions.abandon();
    }
    const hasNothingToStore = this.#outcomes.size === 0 && !replica.holdsLease;
    if (this.#executions.size === 0 && (hasNothingToStore || isFinal)) this.#end();
    else this.#alarm.retryIn(AFTER_FAILURE_MS, this.#onClosed !== undefined);
  }

  /** The code that may drive the run, if anyone wants it driven. */
  #driverOf({ plan }: RunState): LoadedWorkflow | undefined {
    return this.#callers.wantDriving ? this.#dependencies.registry.findDriver(plan.manifest.fingerprint) : undefined;
  }

  /** After a restore, the seq of a start means another start or none, so no outcome from before may be stored. */
  #followLog({ events }: Replica): void {
    if (this.#log && this.#log !== events) {
      this.#executions.disown();
      this.#journals = new Journals(this.#wake, this.#dependencies.emit);
      this.#outcomes.clear();
    }
    this.#log = events;
  }

  /** Only the holder of the lease does this, or two engines with different schemas would undo each other for ever. */
  #updateIfNeeded(state: RunState, loaded: LoadedWorkflow | undefined): void {
    if (this.#isUpdating || !loaded || !needsUpdate(state, loaded.plan)) return;
    this.#isUpdating = true;
    void updateRun(this.#dependencies.runs, state, loaded, () => {})
      .catch((error: unknown) => {
        for (const caller of this.#callers.remove('all')) caller.failed(error);
      })
      .finally(() => {
        this.#isUpdating = false;
        this.#wake();
      });
  }

  #end(): void {
    this.#hasEnded = true;
    this.#verifications.reserve(0);
    this.#dependencies.capacity.wait(this.#wake, undefined);
    this.#callers.stopWindingDown();
    this.#alarm.stop();
    this.#stopWatching();
    this.#queue.setSession(undefined);
    this.#dependencies.ended(this.#runId);
    this.#onClosed?.();
  }
}
