import { isIrreversible, isWanted, type Outcome, type RunState } from '../../machine/index.js';
import type { Slots } from '../sessions/slots.js';
import { runHandler } from './call.js';
import type { Task } from './task.js';

interface Attempt {
  readonly controller: AbortController;
  readonly isIrreversible: boolean;
  isInterrupted: boolean;
}

interface Reports {
  settled(execution: number, outcome: Outcome): void;
  /** An irreversible step has ended after all, perhaps long after its run was let go. */
  late(execution: number, outcome: Outcome): void;
}

/** The handlers of one run that are running in this process. Each holds a slot, taken when its start was written. */
export class Attempts {
  readonly #running = new Map<number, Attempt>();
  readonly #slots: Slots;
  readonly #reports: Reports;

  constructor(slots: Slots, reports: Reports) {
    this.#slots = slots;
    this.#reports = reports;
  }

  get size(): number {
    return this.#running.size;
  }

  has(execution: number): boolean {
    return this.#running.has(execution);
  }

  start(task: Task): void {
    const { execution, label } = task.job;
    const controller = new AbortController();
    const attempt = {
      controller,
      isIrreversible: isIrreversible(task.code.plan.graph.get(label)),
      isInterrupted: false,
    };
    this.#running.set(execution, attempt);
    // The same commit that started it may have voided it.
    if (!isWanted(task.state, execution)) {
      this.#settle(execution, { kind: 'interrupted' });
      return;
    }
    void runHandler(task, controller).then(({ outcome, late }) => {
      // What a handler returns after it was told to stop may be half of the work.
      this.#settle(execution, attempt.isInterrupted ? { kind: 'interrupted' } : outcome);
      void late?.then((final) => this.#reports.late(execution, final));
    });
  }

  /** Aborts what the run no longer wants, and forgets what it no longer waits for. */
  reconcile(state: RunState): void {
    for (const [execution, { controller }] of this.#running) {
      if (isWanted(state, execution)) continue;
      controller.abort(new DOMException('the result of this step is no longer wanted', 'AbortError'));
      if (!state.executions.has(execution)) this.#forget(execution);
    }
  }

  /** Tells all but irreversible handlers to stop. */
  interrupt(): void {
    for (const attempt of this.#running.values()) {
      if (attempt.isIrreversible) continue;
      attempt.isInterrupted = true;
      attempt.controller.abort(new DOMException('the engine is shutting down', 'AbortError'));
    }
  }

  /** Stops waiting for the interrupted handlers that have not settled. */
  abandon(): void {
    for (const [execution, { isInterrupted }] of this.#running) {
      if (isInterrupted) this.#settle(execution, { kind: 'interrupted' });
    }
  }

  #settle(execution: number, outcome: Outcome): void {
    if (this.#forget(execution)) this.#reports.settled(execution, outcome);
  }

  #forget(execution: number): boolean {
    const wasRunning = this.#running.delete(execution);
    if (wasRunning) this.#slots.give(1);
    return wasRunning;
  }
}
