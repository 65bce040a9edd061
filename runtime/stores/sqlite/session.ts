import type { RunEvent } from '../../../schemas/run/events.js';
import { Attempts } from '../../engine/handlers/executions.js';
import { randomId } from '../../engine/ids.js';
import { Callers } from '../../engine/sessions/callers.js';
import type { Prepared } from '../../engine/sessions/preparation.js';
import type { Slots } from '../../engine/sessions/slots.js';
import { checkFiles } from '../../engine/values/files.js';
import { RemandError } from '../../errors.js';
import {
  type Command,
  type Effect,
  needsDriver,
  nextTimer,
  nextWake,
  type RunState,
  transition,
} from '../../machine/index.js';
import type { Presence } from './presence.js';
import type { Loaded, Store } from './store.js';

/** What the sessions of one engine share. */
export interface Surroundings {
  readonly store: Store;
  readonly presence: Presence;
  readonly slots: Slots;
  readonly now: () => number;
  /** Sends a command without driving. */
  readonly submit: (runId: string, command: Command) => void;
}

interface Step {
  readonly state: RunState;
  readonly effects: readonly Effect[];
  readonly holdsLease: boolean;
}

/** How often a session looks for what other processes wrote, and for timers. */
const POLL_MS = 50;

/** An outcome is as true later. The hash of a file is not, so after a delay it is taken again. */
function keeps(command: Command): boolean {
  return command.type !== 'verified';
}

/** Drives one run until it pauses or ends. While another process holds the lease, it watches instead. */
export class Session {
  readonly #runId: string;
  readonly #prepared: Prepared;
  readonly #around: Surroundings;
  readonly #onEnd: () => void;
  readonly #attempts: Attempts;
  readonly #callers: Callers;
  readonly #verifying = new Set<string>();
  readonly #poll = setInterval(() => this.#look(), POLL_MS);
  /** Commands that are not on disk yet. They outlast a failed write, so a full disk loses no outcome. */
  #outbox: Command[] = [];
  #holdsLease = false;
  /** A commit that reports a failure may have reached the disk all the same, with a lease and starts in it. */
  #isUnsure = false;
  #isWriting = false;
  #seenSeq = 0;
  #wakeAt = Number.POSITIVE_INFINITY;

  constructor(runId: string, prepared: Prepared, around: Surroundings, onEnd: () => void) {
    this.#runId = runId;
    this.#prepared = prepared;
    this.#around = around;
    this.#onEnd = onEnd;
    this.#attempts = new Attempts(around.slots, {
      settled: (execution, outcome) => this.#send({ type: 'settle', execution, outcome }),
      late: (execution, outcome) => around.submit(runId, { type: 'settle', execution, outcome }),
    });
    this.#callers = new Callers(this.#attempts, this.wake);
    around.store.hold(runId, true);
  }

  /** Drives for this caller, until the signal tells it to leave. */
  join(signal?: AbortSignal): Promise<RunState> {
    const done = this.#callers.join(signal);
    this.#poll.ref();
    this.wake();
    return done;
  }

  readonly wake = (): void => {
    if (this.#isWriting || this.#callers.hasEnded) return;
    this.#isWriting = true;
    let sent = 0;
    let taken = 0;
    const { store, slots } = this.#around;
    store.write(
      () => {
        sent = this.#outbox.length;
        const step = this.#step(store.load(this.#runId));
        taken = step.effects.filter(({ type }) => type === 'execute').length;
        slots.take(taken);
        return step;
      },
      (step) => {
        this.#isWriting = false;
        this.#outbox.splice(0, sent);
        this.#follow(step);
      },
      (error) => {
        this.#isWriting = false;
        this.#isUnsure = error instanceof RemandError && error.code === 'store-unavailable';
        this.#outbox = this.#outbox.filter(keeps);
        slots.give(taken);
        this.#stall(error);
      },
    );
  };

  #send(command: Command): void {
    this.#outbox.push(command);
    this.wake();
  }

  #mayDrive(state: RunState): boolean {
    if (state.plan.manifest.fingerprint !== this.#prepared.code.plan.manifest.fingerprint) return false;
    return this.#callers.wantDriving;
  }

  #isFree({ row }: Loaded): boolean {
    const { presence } = this.#around;
    return row.owner === null || row.owner === presence.name || presence.isGone(row.owner);
  }

  /** One write: the lease is checked in the same transaction as the events that it allows. */
  #step(loaded: Loaded): Step {
    const { row, state } = loaded;
    const { store, presence, slots } = this.#around;
    const now = this.#around.now();
    const mayDrive = this.#mayDrive(state);
    const keepsLease = (this.#holdsLease || this.#isUnsure) && row.owner === presence.name;
    const takesLease = !keepsLease && mayDrive && needsDriver(state) && this.#isFree(loaded);
    if (takesLease) presence.appear();
    const hasLease = keepsLease || takesLease;
    const commands: Command[] = takesLease ? [{ type: 'recover' }, ...this.#outbox.filter(keeps)] : [...this.#outbox];
    if (keepsLease && this.#isUnsure) {
      for (const execution of state.executions.keys()) {
        if (!this.#attempts.has(execution))
          commands.push({ type: 'settle', execution, outcome: { kind: 'interrupted' } });
      }
    }
    if (commands.length === 0) commands.push({ type: 'tick' });

    const events: RunEvent[] = [];
    const effects: Effect[] = [];
    let free = slots.free;
    this.#seenSeq = store.advance(loaded, () => {
      for (const [index, command] of commands.entries()) {
        // Outcomes that arrived together are all heard before anything starts on the strength of one of them.
        const schedules = hasLease && mayDrive && (index === commands.length - 1 || command.type === 'verified');
        const drive = schedules ? { slots: free, code: this.#prepared.code.plan } : undefined;
        const result = transition(state, command, { now, nextId: randomId, drive });
        for (const event of result.events) events.push(event);
        for (const effect of result.effects) effects.push(effect);
        free -= result.effects.filter(({ type }) => type === 'execute').length;
      }
      return state.seq;
    });
    const holdsLease = hasLease && (state.executions.size > 0 || (mayDrive && needsDriver(state)));
    store.append(loaded, events, holdsLease ? presence.name : hasLease ? null : row.owner);
    const next = [nextTimer(state), holdsLease ? nextWake(state, now) : undefined];
    this.#wakeAt = Math.min(...next.map((time) => time ?? Number.POSITIVE_INFINITY));
    return { state, effects, holdsLease };
  }

  #follow({ state, effects, holdsLease }: Step): void {
    const { slots } = this.#around;
    this.#holdsLease = holdsLease;
    this.#isUnsure = false;
    const isStarved = holdsLease && state.ready.size > 0 && slots.free <= 0;
    for (const effect of effects) this.#perform(effect, state);
    this.#attempts.reconcile(state);
    slots.want(this.wake, isStarved);
    if (this.#outbox.length > 0 || state.seq !== this.#seenSeq) this.wake();
    else if (!holdsLease && this.#attempts.size === 0 && !(this.#mayDrive(state) && needsDriver(state))) {
      this.#end();
      this.#callers.resolve(state);
    }
  }

  #perform(effect: Effect, state: RunState): void {
    const { label } = effect;
    if (effect.type === 'execute') {
      this.#attempts.start({ ...this.#prepared, job: effect, state, plan: state.plan });
    } else if (!this.#verifying.has(label)) {
      this.#verifying.add(label);
      void checkFiles(effect.artifacts).then((files) => {
        this.#verifying.delete(label);
        this.#send({ type: 'verified', label, files });
      });
    }
  }

  #look(): void {
    const { store, presence, now } = this.#around;
    try {
      const loaded = store.load(this.#runId);
      const leaseMoved = this.#holdsLease ? loaded.row.owner !== presence.name : this.#isFree(loaded);
      if (leaseMoved || loaded.state.seq !== this.#seenSeq || this.#wakeAt <= now()) this.wake();
    } catch (error) {
      this.#stall(error);
    }
  }

  /** Callers hear of the failure at once. The session stays only to store its outcomes and give up the lease. */
  #stall(error: unknown): void {
    this.#callers.reject(error);
    this.#wakeAt = 0;
    this.#poll.unref();
    if (this.#attempts.size === 0 && this.#outbox.length === 0 && !this.#holdsLease && !this.#isUnsure) this.#end();
  }

  /** Winds down for good. If the database cannot be written, the next driver finds the handlers interrupted. */
  close(): Promise<void> {
    this.#poll.ref();
    return this.#callers.close(() => this.#end());
  }

  #end(): void {
    if (this.#callers.hasEnded) return;
    this.#callers.end();
    clearInterval(this.#poll);
    this.#around.slots.want(this.wake, false);
    this.#around.store.hold(this.#runId, false);
    this.#onEnd();
  }
}
