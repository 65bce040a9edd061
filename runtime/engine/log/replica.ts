import type { RunEvent } from '../../../schemas/run/events.js';
import { same } from '../../../schemas/values/json.js';
import {
  apply,
  type Command,
  changedRequests,
  changesListings,
  createPlan,
  fold,
  indexRequest,
  indexRun,
  isClosed,
  type Plan,
  type RunState,
  statusOf,
} from '../../machine/index.js';
import type { LogTail, Store } from '../store.js';
import { damagedError, readEvent, readManifest } from './reading.js';
import { bytesIn, Transaction } from './transaction.js';

const NO_MANIFESTS: ReadonlyMap<string, object> = new Map();

/** An engine's copy of one run: its stored events, the state that they fold to, and what it knows of the lease. */
export class Replica {
  readonly runId: string;
  /** Only ever appended to. If the stored log turns out to be another, it is replaced. */
  events: RunEvent[] = [];
  /** Counts the times that the log may have gained events which this engine did not knowingly store. */
  revision = 0;
  /** Also true if a failed append may have taken the lease. The next transaction is then appended, even if empty. */
  holdsLease = false;
  /** The store must be read before anything more is decided. */
  isStale = false;
  readonly #store: Store;
  readonly #plans: Map<string, Plan>;
  #state: RunState | undefined;
  #tail: (Omit<LogTail, 'events'> & { events: undefined }) | undefined;
  #status: string | undefined;
  #bytes = 0;
  #isUnsure = false;

  constructor(runId: string, store: Store, plans: Map<string, Plan>) {
    this.runId = runId;
    this.#store = store;
    this.#plans = plans;
  }

  /** Nothing if the run is not known to exist. While a transaction is open, this is ahead of the store. */
  get state(): RunState | undefined {
    if (!this.#state && this.events.length > 0) this.#state = this.fold(this.events);
    return this.#state;
  }

  /** Another engine has the lease. */
  get isLeased(): boolean {
    return this.#tail?.isLeased ?? false;
  }

  /** The run that holds the key that this one waits for, as last read. It is this one once its turn has come. */
  get queueHead(): string | undefined {
    return this.state?.isQueued ? this.#tail?.queueHead : undefined;
  }

  /** What the store says must happen to the run before anything else does. */
  get storeCommand(): Command | undefined {
    if (this.#tail?.isCancelRequested && this.state && !isClosed(this.state)) return { type: 'cancel' };
    return this.#tail?.queueHead === this.runId && this.state?.isQueued ? { type: 'dequeue' } : undefined;
  }

  fold(events: readonly RunEvent[]): RunState {
    return fold(events, this.plan);
  }

  readonly plan = (digest: string): Plan => {
    const plan = this.#plans.get(digest);
    if (!plan) throw new Error('its manifest is missing');
    return plan;
  };

  async refresh(): Promise<void> {
    this.isStale = true;
    const tail = await this.#read();
    const known = this.events.length;
    const events = tail?.events.map((stored, index) => readEvent(this.runId, stored, known + index + 1)) ?? [];
    for (const event of events) if ('manifest' in event) await this.#loadPlan(event.manifest);
    try {
      const state = this.state;
      if (state) for (const event of events) apply(state, event, this.plan);
      else if (tail) this.#state = this.fold(events);
    } catch (thrown) {
      this.#state = undefined;
      throw damagedError(this.runId, thrown);
    }
    for (const event of events) {
      this.events.push(event);
      this.#bytes += bytesIn(event, this.#store.limits);
    }
    if (events.length > 0) this.revision++;
    if (!tail || tail.isLeased) this.holdsLease = this.#isUnsure = false;
    this.#tail = tail && { ...tail, events: undefined };
    this.isStale = false;
  }

  /** Gives what follows the events that are kept. It keeps none if the run was removed, made again or restored. */
  async #read(): Promise<LogTail | undefined> {
    const last = this.events.at(-1);
    const identity = this.#tail?.identity;
    if (!last || identity !== undefined) {
      const tail = await this.#store.read(this.runId, this.events.length);
      if (!last || tail?.identity === identity) return tail;
    }
    // Without an identity that holds, it is still the same log if its last known event is there.
    const tail = await this.#store.read(this.runId, last.seq - 1);
    const [stored, ...events] = tail?.events ?? [];
    if (tail && stored !== undefined && same(readEvent(this.runId, stored, last.seq), last)) return { ...tail, events };
    const whole = tail && (await this.#store.read(this.runId, 0));
    this.events = [];
    this.#state = undefined;
    this.#bytes = 0;
    return whole;
  }

  async #loadPlan(digest: string): Promise<void> {
    if (this.#plans.has(digest)) return;
    const stored = await this.#store.manifest(this.runId, digest);
    // A listing reads its runs together, so another of them may have made the plan meanwhile.
    if (!this.#plans.has(digest)) this.#plans.set(digest, createPlan(readManifest(this.runId, stored, digest), digest));
  }

  /** It must end in `commit` or `rollBack`. */
  begin(): Transaction {
    const { runId, state, holdsLease } = this;
    this.#status = state && statusOf(state);
    return new Transaction({ runId, state, holdsLease, logBytes: this.#bytes }, this.#store);
  }

  /** Gives false if another engine wrote first. After that, or a failure, the replica is rolled back. */
  async commit(transaction: Transaction, isStarved: boolean): Promise<boolean> {
    const { events, plans, holdsLease } = transaction;
    const isIndexed = this.#tail?.isIndexed ?? true;
    if (events.length === 0 && holdsLease === this.holdsLease && !this.#isUnsure && isIndexed) return true;
    const { state } = transaction;
    const index = indexRun(state);
    const changed = isIndexed ? changedRequests(state, events) : [...state.requests.values()];
    const requests = changed.map((request) => indexRequest(state, request));
    let isStored = false;
    try {
      isStored = await this.#store.append({
        runId: this.runId,
        seq: this.events.length,
        identity: this.#tail?.identity,
        events,
        manifests:
          plans.size === 0 ? NO_MANIFESTS : new Map([...plans].map(([digest, { manifest }]) => [digest, manifest])),
        lease: holdsLease ? 'hold' : 'release',
        index,
        requests,
        isListedChange: index.status !== this.#status || events.some(changesListings),
        isStarved,
      });
    } catch (thrown) {
      this.holdsLease ||= holdsLease;
      this.#isUnsure = this.holdsLease;
      throw thrown;
    } finally {
      if (!isStored) this.rollBack(events.length > 0);
    }
    if (!isStored) return false;
    for (const event of events) this.events.push(event);
    for (const [digest, plan] of plans) this.#plans.set(digest, plan);
    this.#state = state;
    this.#bytes += transaction.bytes;
    this.holdsLease = holdsLease;
    this.#isUnsure = false;
    if (!isIndexed) this.#tail &&= { ...this.#tail, isIndexed: true };
    return true;
  }

  /** The state has advanced in place, so it is folded again from the stored events when it is next needed. */
  rollBack(hasAdvanced: boolean): void {
    if (hasAdvanced) this.#state = undefined;
    this.isStale = true;
    this.revision++;
  }
}
