import { isIrreversible } from '../../../schemas/manifest/nodes.js';
import { isWanted, type Outcome, type RunState } from '../../machine/index.js';
import type { Capacity } from '../sessions/slots.js';
import { runHandler } from './call.js';
import type { ExecutionContext } from './execution.js';

interface Running {
  readonly controller: AbortController;
  readonly isIrreversible: boolean;
  readonly sharesSlot: boolean;
  isInterrupted: boolean;
  /** It holds the slot for suspects, until this timer gives it back. */
  probation?: NodeJS.Timeout;
}

export interface LateOutcome {
  readonly runId: string;
  readonly label: string;
  readonly execution: number;
  readonly outcome: Outcome;
}

interface Reports {
  settled(execution: number, outcome: Outcome): void;
  /** An irreversible step has ended after all, perhaps long after its run was let go. */
  late(outcome: LateOutcome): void;
}

/** A suspect that has run this long without a crash lets the next one start. */
const PROBATION_MS = 15_000;

/** The handlers of one run that are running in this process. Each holds a slot, taken when its start was decided. */
export class Executions {
  readonly #running = new Map<number, Running>();
  readonly #capacity: Capacity;
  readonly #reports: Reports;
  #reconciledAt: number | undefined;

  constructor(capacity: Capacity, reports: Reports) {
    this.#capacity = capacity;
    this.#reports = reports;
  }

  get size(): number {
    return this.#running.size;
  }

  get running(): Iterable<number> {
    return this.#running.keys();
  }

  start(context: ExecutionContext): void {
    const { execution, plan, label, isSuspect, sharesSlot } = context;
    const controller = new AbortController();
    const running: Running = {
      controller,
      isIrreversible: isIrreversible(plan.graph.get(label)),
      sharesSlot,
      isInterrupted: false,
    };
    if (isSuspect) running.probation = setTimeout(() => this.#endProbation(running), PROBATION_MS);
    this.#running.set(execution, running);
    void runHandler(context, controller).then(({ outcome, late }) => {
      if (this.#running.get(execution) !== running) return;
      // What a handler returns after it was told to stop may be half of the work.
      this.#settle(execution, running.isInterrupted ? { kind: 'interrupted' } : outcome);
      void late?.then((final) =>
        this.#reports.late({ runId: context.state.started.runId, label, execution, outcome: final }),
      );
    });
  }

  /** Aborts what the run no longer wants, and forgets what it no longer waits for. `unstored` counts those that have ended. */
  reconcile(state: RunState, { revision, unstored }: { revision: number; unstored: number }): void {
    // Going through every handler at every step would cost the square of their number.
    const isAsExpected = state.draining.size === 0 && state.executions.size === this.#running.size + unstored;
    if (isAsExpected && revision === this.#reconciledAt) return;
    this.#reconciledAt = revision;
    for (const [execution, { controller }] of this.#running) {
      if (isWanted(state, execution)) continue;
      controller.abort(new DOMException('the result of this step is no longer wanted', 'AbortError'));
      if (!state.executions.has(execution)) this.#forget(execution);
    }
  }

  /** Tells all but irreversible handlers to stop. */
  interrupt(): void {
    for (const running of this.#running.values()) {
      if (running.isIrreversible) continue;
      running.isInterrupted = true;
      running.controller.abort(new DOMException('the engine is shutting down', 'AbortError'));
    }
  }

  /** Stops waiting for the interrupted handlers that have not settled. */
  abandon(): void {
    for (const [execution, { isInterrupted }] of this.#running) {
      if (isInterrupted) this.#settle(execution, { kind: 'interrupted' });
    }
  }

  /** Reports no outcome of any handler that is running now. */
  disown(): void {
    this.interrupt();
    for (const execution of this.#running.keys()) this.#forget(execution);
  }

  #settle(execution: number, outcome: Outcome): void {
    this.#forget(execution);
    this.#reports.settled(execution, outcome);
  }

  #forget(execution: number): void {
    const running = this.#running.get(execution);
    this.#running.delete(execution);
    if (!running?.sharesSlot) this.#capacity.handlers.give(1);
    if (running?.probation) this.#endProbation(running);
  }

  #endProbation(running: Running): void {
    clearTimeout(running.probation);
    running.probation = undefined;
    this.#capacity.suspects.give(1);
    this.#capacity.suspects.wakeWaiters();
  }
}
