import { type ActivityOptions, CancellationScope, proxyActivities, sleep } from '@temporalio/workflow';
import { type Activities, type Lease, type Position, queues, type Start } from '../protocol.js';

/** Most leases are given up sooner than this, and then cost no activity. */
const UNWATCHED_MS = 1000;
const MISSED_HEARTBEATS = 3;
/** Temporal wants a limit, but a step's timeout is the engine's business. */
const UNLIMITED = '3700 days';
/** An offer waits in its queue for a worker. If that one dies or cannot move the run, Temporal makes it again. */
const OFFER: ActivityOptions = {
  startToCloseTimeout: '10s',
  retry: { maximumInterval: '10s' },
  cancellationType: 'TRY_CANCEL',
};

export function offer(name: 'drive' | 'tick', taskQueue: string, key: string): Promise<void> {
  return proxyActivities<Activities>({ ...OFFER, taskQueue, summary: 'offered to workers' })[name](key);
}

type Kind = 'lease' | 'driver' | 'timer';

/** Has Temporal do what the position of a run calls for: watch its lease, find it a driver, and keep its timer. */
export class Duties {
  readonly #start: Start;
  readonly #onEnd: (lostLease?: string) => void;
  /** `purpose` says which lease, queue or time a duty is for. */
  readonly #running = new Map<Kind, { purpose: string | number; scope: CancellationScope }>();

  constructor(start: Start, onEnd: (lostLease?: string) => void) {
    this.#start = start;
    this.#onEnd = onEnd;
  }

  follow({ lease, needs }: Position, isCancelPending: boolean): void {
    if (lease) this.#keep('lease', lease.id, () => this.#watch(lease));
    else this.#cancel('lease');

    // An offer that is no longer needed stays, since withdrawing it costs more than a worker's look at the run.
    const { driver } = needs;
    if (driver !== undefined && !lease) this.#keep('driver', driver, () => offer('drive', driver, this.#start.key));

    const due = isCancelPending ? 0 : needs.due;
    if (due === undefined) this.#cancel('timer');
    else this.#keep('timer', due, () => this.#tickAt(due));
  }

  stop(): void {
    for (const kind of this.#running.keys()) this.#cancel(kind);
  }

  async #watch({ id, holder, heartbeatMs }: Lease): Promise<void> {
    await sleep(UNWATCHED_MS, { summary: 'an engine has taken the lease' });
    const { hold } = proxyActivities<Activities>({
      taskQueue: queues.holder(this.#start.taskQueue, holder),
      activityId: id,
      summary: 'an engine is driving the run',
      scheduleToStartTimeout: MISSED_HEARTBEATS * heartbeatMs,
      heartbeatTimeout: MISSED_HEARTBEATS * heartbeatMs,
      startToCloseTimeout: UNLIMITED,
      retry: { maximumAttempts: 1 },
      cancellationType: 'TRY_CANCEL',
    });
    await hold(this.#start.key);
  }

  async #tickAt(due: number): Promise<void> {
    if (due > Date.now()) await sleep(due - Date.now(), { summary: "the run's next timer" });
    await offer('tick', queues.ticks(this.#start.taskQueue), this.#start.key);
  }

  #keep(kind: Kind, purpose: string | number, work: () => Promise<void>): void {
    if (this.#running.get(kind)?.purpose === purpose) return;
    this.#cancel(kind);
    const duty = { purpose, scope: new CancellationScope() };
    const end = (): void => {
      if (this.#running.get(kind) !== duty) return;
      this.#running.delete(kind);
      this.#onEnd(kind === 'lease' ? String(purpose) : undefined);
    };
    this.#running.set(kind, duty);
    duty.scope.run(work).then(end, end);
  }

  #cancel(kind: Kind): void {
    this.#running.get(kind)?.scope.cancel();
    this.#running.delete(kind);
  }
}
