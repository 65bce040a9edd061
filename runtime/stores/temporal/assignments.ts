import { Attempts } from '../../engine/handlers/executions.js';
import type { Prepared } from '../../engine/sessions/preparation.js';
import type { Slots } from '../../engine/sessions/slots.js';
import { isIrreversible, type Job, jobOf, nodeOf, type Outcome, type Plan } from '../../machine/index.js';
import type { Follower } from './follower.js';
import type { Offer, Report } from './protocol.js';
import { bytesOf, storable } from './sizes.js';

interface Assignment {
  readonly job: Job;
  /** What the run was pinned to at its start. */
  readonly plan: Plan;
  readonly report: Promise<Report>;
  readonly deliver: (report: Report) => void;
  hasBegun: boolean;
  reported?: Report & { bytes: number };
}

interface Hooks {
  /** An offer to go on with, to be sent along with this step's outcome. */
  offer(label: string): Offer | undefined;
  withdraw(offer: Offer): void;
  /** Stores the outcome of an irreversible step whose activity is over. */
  late(execution: number, outcome: Outcome): void;
  settled(): void;
}

export const INTERRUPTED: Report = { outcome: { kind: 'interrupted' } };

/** The handlers of one run that were given to this engine, from their start in the log to their outcome in it. */
export class Assignments {
  readonly attempts: Attempts;
  readonly #assignments = new Map<number, Assignment>();
  readonly #run: Follower;
  readonly #prepared: Prepared;
  readonly #slots: Slots;
  readonly #hooks: Hooks;

  constructor(run: Follower, prepared: Prepared, slots: Slots, hooks: Hooks) {
    this.#run = run;
    this.#prepared = prepared;
    this.#slots = slots;
    this.#hooks = hooks;
    this.attempts = new Attempts(slots, {
      settled: (execution, outcome) => this.#settle(execution, outcome),
      late: (execution, outcome) => hooks.late(execution, this.#storable(execution, outcome)),
    });
  }

  get size(): number {
    return this.#assignments.size;
  }

  has(execution: number): boolean {
    return this.#assignments.has(execution);
  }

  /** Called as soon as its start is folded, while the node is still as the machine saw it. It takes a slot. */
  add(label: string, execution: number): void {
    let deliver = (_report: Report): void => {};
    const report = new Promise<Report>((resolve) => {
      deliver = resolve;
    });
    const { state } = this.#run.replica;
    const job = jobOf(nodeOf(state, label), execution);
    this.#slots.take(1);
    this.#assignments.set(execution, { job, plan: state.plan, report, deliver, hasBegun: false });
  }

  /** Runs the handler once, however often its activity arrives. An engine that is leaving begins only what it must. */
  execute(execution: number, isLeaving: boolean): Promise<Report> {
    const assignment = this.#assignments.get(execution);
    if (!assignment) return Promise.resolve(INTERRUPTED);
    if (assignment.hasBegun) return assignment.report;
    assignment.hasBegun = true;
    const { job, plan } = assignment;
    const { state } = this.#run.replica;
    const { code, read } = this.#prepared;
    if (isLeaving && !isIrreversible(code.plan.graph.get(job.label))) {
      this.#slots.give(1);
      this.#settle(execution, INTERRUPTED.outcome);
    } else this.attempts.start({ code, read, job, state, plan });
    return assignment.report;
  }

  /** Aborts what the run no longer wants, and lets go of what it no longer waits for. */
  reconcile(): void {
    const { state } = this.#run.replica;
    this.attempts.reconcile(state);
    for (const [execution, { hasBegun, reported }] of this.#assignments) {
      if (state.executions.has(execution)) continue;
      // Temporal took this engine for dead, while an irreversible step went on here.
      if (state.lost.has(execution) && hasBegun) {
        if (!reported) continue;
        const { outcome } = reported;
        if (outcome.kind !== 'failed' || outcome.code !== 'timed-out') this.#hooks.late(execution, outcome);
      }
      this.#drop(execution);
    }
  }

  dropAll(): void {
    for (const execution of this.#assignments.keys()) this.#drop(execution);
  }

  #settle(execution: number, given: Outcome): void {
    const assignment = this.#assignments.get(execution);
    if (assignment) {
      const outcome = this.#storable(execution, given);
      const report = { outcome, offer: this.#hooks.offer(assignment.job.label) };
      assignment.reported = { ...report, bytes: bytesOf(outcome) };
      assignment.deliver(report);
    }
    this.#hooks.settled();
  }

  #storable(execution: number, outcome: Outcome): Outcome {
    const { events, bytes } = this.#run.replica;
    const start = events[execution - 1];
    let unrecorded = 0;
    for (const { reported } of this.#assignments.values()) unrecorded += reported?.bytes ?? 0;
    return storable(start && 'label' in start ? start.label : '', outcome, bytes + unrecorded);
  }

  #drop(execution: number): void {
    const assignment = this.#assignments.get(execution);
    if (!assignment) return;
    this.#assignments.delete(execution);
    assignment.deliver(INTERRUPTED);
    if (!assignment.hasBegun) this.#slots.give(1);
    if (assignment.reported?.offer) this.#hooks.withdraw(assignment.reported.offer);
  }
}
