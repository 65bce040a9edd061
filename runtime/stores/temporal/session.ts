import { setTimeout as sleep } from 'node:timers/promises';
import { Callers } from '../../engine/sessions/callers.js';
import type { Prepared } from '../../engine/sessions/preparation.js';
import type { Slots } from '../../engine/sessions/slots.js';
import { checkFiles } from '../../engine/values/files.js';
import { type CommandOf, needsDriver, nextWake, type Plan, type RunState } from '../../machine/index.js';
import { Assignments } from './assignments.js';
import type { Follower } from './follower.js';
import { startsIn } from './journal.js';
import { Offers, type Tally } from './offers.js';
import type { Entry, Offer, Report } from './protocol.js';
import { faultOf, type Runs } from './runs.js';

/** What the sessions of one engine share. */
export interface Surroundings {
  readonly runs: Runs;
  readonly slots: Slots;
  readonly tally: Tally;
  /** Sends an outcome that has no activity left to carry it. */
  readonly submit: (run: Follower, command: CommandOf<'settle'>) => void;
}

/** Well under the 2,000 activities that Temporal lets a workflow have at once. */
const MOST_HANDLERS = 500;
const AFTER_FAILURE_MS = 1000;

/** Drives one run until it pauses or ends. While another engine's handlers run, it watches instead. */
export class Session {
  readonly #run: Follower;
  readonly #plan: Plan;
  readonly #around: Surroundings;
  readonly #offers: Offers;
  readonly #assignments: Assignments;
  readonly #callers: Callers;
  readonly #end = new AbortController();
  readonly #verifying = new Set<string>();
  readonly #verified: CommandOf<'verified'>[] = [];
  /** The length of the log when the machine last scheduled for this session. */
  #drivenSeq = 0;
  #isStarved = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(run: Follower, prepared: Prepared, around: Surroundings) {
    this.#run = run;
    this.#plan = prepared.code.plan;
    this.#around = around;
    this.#offers = new Offers(around.slots, around.tally, this.#plan.digest);
    this.#assignments = new Assignments(run, prepared, around.slots, {
      offer: (label) => (this.#mayDrive() ? this.#offer(this.#plan.graph.dependents(label).length) : undefined),
      withdraw: ({ id }) => this.#offers.withdraw(id),
      late: (execution, outcome) => around.submit(run, { type: 'settle', execution, outcome }),
      settled: () => queueMicrotask(this.#wake),
    });
    this.#callers = new Callers(this.#assignments.attempts, this.#wake);
    run.replica.listeners.add(this.#hear);
  }

  get hasEnded(): boolean {
    return this.#callers.hasEnded;
  }

  /** Drives for this caller, until the signal tells it to leave. */
  join(signal?: AbortSignal): Promise<RunState> {
    const done = this.#callers.join(signal);
    this.#wake();
    return done;
  }

  /** Follows the log until the session ends. */
  async watch(): Promise<void> {
    const { signal } = this.#end;
    const knownFault = this.#run.fault;
    this.#wake();
    while (!signal.aborted) {
      try {
        // A terminated run is still owed the end of its irreversible steps.
        if (this.#run.isClosed) await sleep(AFTER_FAILURE_MS);
        else await this.#run.advance(signal);
        if (this.#run.fault && this.#run.fault !== knownFault) throw faultOf(this.#run);
        this.#wake();
      } catch (error) {
        this.#stall(error);
        if (!signal.aborted) await sleep(AFTER_FAILURE_MS);
      }
    }
  }

  /** The activity of a handler has arrived, perhaps before the log that tells of it. */
  async execute(execution: number): Promise<Report> {
    const hasStarted = (): boolean => this.#run.replica.state.seq >= execution;
    await this.#run.until(hasStarted, this.#end.signal);
    return this.#assignments.execute(execution, !this.#callers.wantDriving);
  }

  close(): Promise<void> {
    return this.#callers.close(() => this.#finish());
  }

  /** Nothing can reach this engine any more, so the run will find its handlers interrupted. */
  fail(error: unknown): void {
    this.#callers.reject(error);
    this.#assignments.attempts.interrupt();
    this.#finish();
  }

  readonly #hear = (entry: Entry): void => {
    const { from, offer: receipt } = entry;
    if (from !== this.#around.runs.server.engine || !receipt) return;
    const { state } = this.#run.replica;
    const starts = startsIn(entry);
    const offered = this.#offers.answered(receipt);
    for (const { label, seq } of starts) this.#assignments.add(label, seq);
    this.#drivenSeq = receipt.isDeclined ? 0 : state.seq;
    this.#isStarved = state.ready.size > 0 && starts.length >= offered;
    for (const { label, artifacts } of receipt.verify ?? []) {
      if (this.#verifying.has(label)) continue;
      this.#verifying.add(label);
      void checkFiles(artifacts).then((files) => {
        this.#verified.push({ type: 'verified', label, files });
        this.#wake();
      });
    }
    clearTimeout(this.#timer);
    const wakeAt = nextWake(state, receipt.now);
    if (wakeAt === undefined) return;
    this.#timer = setTimeout(() => {
      this.#drivenSeq = 0;
      this.#wake();
    }, wakeAt - this.#offers.now());
  };

  readonly #wake = (): void => {
    if (this.#callers.hasEnded) return;
    const { slots } = this.#around;
    try {
      const { state } = this.#run;
      this.#assignments.reconcile();
      const isNeeded = this.#mayDrive() && needsDriver(state) && !this.#run.isClosed;
      if (isNeeded && !state.end) this.#goOn(state);
      else if (!isNeeded && this.#assignments.size === 0 && this.#offers.size === 0 && !this.#run.isMoving) {
        this.#finish();
        this.#callers.resolve(state);
        return;
      }
      slots.want(this.#wake, isNeeded && this.#isStarved && slots.free <= 0);
    } catch (error) {
      this.#stall(error);
    }
  };

  #mayDrive(): boolean {
    const { fingerprint } = this.#run.replica.state.plan.manifest;
    return fingerprint === this.#plan.manifest.fingerprint && this.#callers.wantDriving;
  }

  /** Makes an offer, if the machine could do anything with one. */
  #goOn(state: RunState): void {
    if ([...state.executions.keys()].some((execution) => !this.#assignments.has(execution))) {
      // Files are hashed again when this session's turn comes.
      for (const { label } of this.#verified.splice(0)) this.#verifying.delete(label);
      return;
    }
    if (this.#offers.size > 0) return;
    const verified = this.#verified.shift();
    const couldMove = state.ready.size > 0 || state.draining.size > 0 || state.executions.size === 0;
    const hasNews = state.seq !== this.#drivenSeq || (this.#isStarved && this.#room() > 0);
    if (!verified && !(couldMove && hasNews)) return;
    if (verified) this.#verifying.delete(verified.label);

    const brings = this.#run.replica.toBring(this.#plan);
    const offer = this.#offer(0, verified);
    this.#around.runs.send(this.#run, { offer, brings }).then(
      () => {
        this.#offers.withdraw(offer.id);
        this.#wake();
      },
      (error: unknown) => {
        this.#offers.withdraw(offer.id);
        this.#stall(error);
      },
    );
  }

  #room(): number {
    return Math.max(0, Math.min(this.#around.slots.free, MOST_HANDLERS - this.#assignments.size));
  }

  /** It promises no more slots than the run is likely to use, since other runs wait for them. */
  #offer(following: number, verified?: CommandOf<'verified'>): Offer {
    const likely = Math.max(1, this.#run.replica.state.ready.size + following);
    return this.#offers.make(Math.min(this.#room(), likely), verified);
  }

  /** Callers hear of the failure at once. The session stays only to see its handlers' outcomes stored. */
  #stall(error: unknown): void {
    this.#callers.reject(error);
    const { attempts } = this.#assignments;
    if (this.#run.isClosed) attempts.interrupt();
    if (this.#assignments.size === 0 || (this.#run.isClosed && attempts.size === 0)) this.#finish();
  }

  #finish(): void {
    if (this.#callers.hasEnded) return;
    this.#callers.end();
    this.#end.abort();
    clearTimeout(this.#timer);
    this.#run.replica.listeners.delete(this.#hear);
    this.#assignments.dropAll();
    this.#offers.withdrawAll();
    this.#around.slots.want(this.#wake, false);
  }
}
