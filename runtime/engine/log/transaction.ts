import type { RunEvent } from '../../../schemas/run/events.js';
import { type ErrorCode, RemandError } from '../../errors.js';
import {
  begin,
  type Command,
  type Drive,
  type Effect,
  type Plan,
  type RunState,
  type Start,
  transition,
} from '../../machine/index.js';
import { unknownRun } from '../calls/ids.js';
import type { Store, StoreLimits } from '../store.js';
import { invalid } from '../values/parse.js';

const MEBIBYTE = 1024 * 1024;
/** A run whose log is full must still take a plain answer, and record how it ended. */
const SMALL_BYTES = 8 * 1024;

/** The run as it is stored, before the transaction. */
interface Basis {
  readonly runId: string;
  readonly state: RunState | undefined;
  readonly logBytes: number;
  readonly holdsLease: boolean;
}

/** The commands that make one append. It advances the run's state in place, ahead of what is stored. */
export class Transaction {
  readonly events: RunEvent[] = [];
  /** The manifests that the events name. */
  readonly plans = new Map<string, Plan>();
  /** Whether this engine has the lease after the append. */
  holdsLease: boolean;
  bytes = 0;
  readonly #basis: Basis;
  readonly #store: Store;
  readonly #now: number;
  readonly #at: string;
  #state: RunState | undefined;

  constructor(basis: Basis, store: Store) {
    this.#basis = basis;
    this.#store = store;
    this.#now = store.now();
    this.#at = new Date(this.#now).toISOString();
    this.#state = basis.state;
    this.holdsLease = basis.holdsLease;
  }

  get runExists(): boolean {
    return this.#state !== undefined;
  }

  get state(): RunState {
    if (!this.#state) throw unknownRun(this.#basis.runId);
    return this.#state;
  }

  /** Further commands must wait for the next append. */
  get isFull(): boolean {
    return this.bytes >= this.#store.limits.writeBytes;
  }

  begin(start: Start): void {
    const { state, events } = begin(start, { now: this.#now, at: this.#at, nextId: this.#nextId });
    this.#state = state;
    this.#add(events);
  }

  /** Gives the machine a command, and throws if it is refused. A refused command may still leave events. */
  run(command: Command, drive?: Drive): readonly Effect[] {
    const { events, effects, error } = transition(this.state, command, {
      now: this.#now,
      at: this.#at,
      nextId: this.#nextId,
      drive,
    });
    this.#add(events);
    if (error) throw new RemandError(error.code, error.message, structuredClone(error.details));
    return effects;
  }

  /** Refuses a call whose value, at this path, the store cannot take. */
  requireRoom(code: ErrorCode, path: string, value: unknown, whole: unknown = value): void {
    const message = this.whyTooLarge(value, whole);
    if (message) throw invalid(code, [{ path, message }]);
  }

  /** Says why the store cannot take this value, with all that would be stored beside it. */
  whyTooLarge(value: unknown, whole: unknown = value): string | undefined {
    const { limits } = this.#store;
    const bytes = bytesIn(whole, limits);
    const help = `${limits.where}: keep it in a file, as an artifact()`;
    if (bytes > limits.valueBytes && bytesIn(value, limits) > limits.valueBytes) {
      return `is larger than the limit of ${limits.valueBytes / MEBIBYTE} MiB ${help}`;
    }
    if (bytes <= SMALL_BYTES || this.#basis.logBytes + this.bytes + bytes <= limits.logBytes) return undefined;
    return `would take its run past the limit of ${limits.logBytes / MEBIBYTE} MiB in all ${help}`;
  }

  readonly #nextId = (): string => this.#store.newRequestId(this.#basis.runId);

  #add(events: readonly RunEvent[]): void {
    for (const event of events) {
      this.events.push(event);
      this.bytes += bytesIn(event, this.#store.limits);
      if ('manifest' in event) this.plans.set(event.manifest, this.state.plan);
    }
  }
}

/** Measuring costs as much as storing, so it is left out for a store with no limits of its own. */
export function bytesIn(data: unknown, { logBytes }: StoreLimits): number {
  return Number.isFinite(logBytes) ? Buffer.byteLength(JSON.stringify(data) ?? '') : 0;
}
