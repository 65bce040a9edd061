import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatch, Taker } from '../../engine/store.js';
import { Offers } from '../../engine/workers/offers.js';
import { messageOf, RemandError } from '../../errors.js';
import { keyOfVersion } from './keys.js';
import { type Catalogue, IS_OPEN } from './listings/catalogue.js';
import type { Logs } from './log/logs.js';
import type { RunLog } from './log/run-log.js';
import { queues } from './protocol.js';
import { queueAwaitedBy } from './queues.js';
import { plain } from './sealer.js';
import { type Server, STATUS, statusOf } from './server.js';
import type { Workers } from './worker/workers.js';

export interface DispatcherDependencies {
  readonly server: Server;
  readonly logs: Logs;
  readonly workers: Workers;
  readonly catalogue: Catalogue;
}

/** An offer is answered once the worker has had this long with it. From then on the lease shows that it is alive. */
const ANSWER_MS = 2000;
const AFTER_FAILURE_MS = 1000;
const FORMAT_1_MS = 60_000;
const MOST_TICKS = 50;

/**
 * Takes the offers that workflows make, which are activities, and hands their runs to a worker. It polls for them
 * itself, since an SDK worker has a fixed number of places and a fixed queue, and this worker's room and versions change.
 */
export class Dispatcher implements Dispatch {
  readonly #dependencies: DispatcherDependencies;
  readonly #taker: Taker;
  readonly #stop = new AbortController();
  readonly #polled = new Set<string>();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #offers = { drive: new Offers(() => this.wake()), tick: new Offers(() => this.wake()) };
  readonly #waiting = new Set<() => void>();

  constructor(dependencies: DispatcherDependencies, taker: Taker) {
    this.#dependencies = dependencies;
    this.#taker = taker;
    setMaxListeners(0, this.#stop.signal);
    this.#repeat(() => this.#takeOffer(queues.ticks(dependencies.server.taskQueue), 'tick'));
    this.#repeat(() => this.#takeOverFormat1());
    this.wake();
  }

  wake(): void {
    for (const version of this.#taker.versions()) {
      const queue = queues.drivers(this.#dependencies.server.taskQueue, keyOfVersion(version));
      if (!this.#polled.has(queue)) this.#repeat(() => this.#takeOffer(queue, 'drive'));
      this.#polled.add(queue);
    }
    for (const resume of this.#waiting) resume();
    this.#waiting.clear();
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    this.wake();
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  async #takeOffer(queue: string, kind: 'drive' | 'tick'): Promise<void> {
    const { server, workers, logs } = this.#dependencies;
    const { service, namespace, identity } = server;
    const { signal } = this.#stop;
    const hasRoom = (): boolean => (kind === 'drive' ? this.#taker.room() > 0 : this.#offers.tick.size < MOST_TICKS);
    await workers.ready();
    while (!hasRoom() && !signal.aborted) await new Promise<void>((resume) => this.#waiting.add(resume));
    const request = { namespace, identity, taskQueue: { name: queue } };
    const { taskToken, input } = await server.poll(signal, () => service.pollActivityTaskQueue(request));
    const key = plain<string>(input?.payloads?.[0]);
    if (key === undefined) return;

    const isWanted = (log: RunLog, due: number | undefined): boolean => {
      const { position, holder, awaitsCancel, damage } = log;
      if (damage) return false;
      if (kind === 'drive') return position?.needs.driver === queue && holder === undefined;
      // A run that waits in a queue is offered only once it is the first there.
      return awaitsCancel || queueAwaitedBy(log) !== undefined || (due !== undefined && position?.needs.due === due);
    };
    const answer = (refusal?: string): Promise<unknown> =>
      server.call<unknown>(() =>
        refusal === undefined
          ? service.respondActivityTaskCompleted({ namespace, identity, taskToken })
          : service.respondActivityTaskFailed({ namespace, identity, taskToken, failure: declined(refusal) }),
      );
    let log: RunLog;
    try {
      log = await logs.current(key);
    } catch (thrown) {
      this.#track(answer('the worker could not read the run'));
      return this.#report(thrown);
    }
    const { seq, needs } = log.position ?? {};
    if (!isWanted(log, needs?.due)) return this.#track(answer());
    // Another version's offer may have taken the room while this one was on its way.
    if (!hasRoom() || signal.aborted) return this.#track(answer('the worker had no room'));
    const handed = this.#hand(kind, log);
    // Temporal repeats a declined offer, at growing intervals and to any worker.
    const isUnmoved = (): boolean => log.position?.seq === seq && isWanted(log, needs?.due);
    const waited = Promise.race([handed, sleep(ANSWER_MS, undefined, { ref: false })]);
    this.#track(waited.then(() => answer(isUnmoved() ? 'the worker could not move the run' : undefined)));
  }

  async #hand(kind: 'drive' | 'tick', { content }: RunLog): Promise<void> {
    if (!content) return;
    const { runId, events } = content;
    const taken = this.#offers[kind]
      .offer(runId, events.length, () => this.#taker[kind](runId))
      .catch((thrown: unknown) => this.#report(thrown));
    this.#track(taken);
    return taken;
  }

  /** No workflow of format 1 runs any more, so none would ask for a worker or fire a timer until it is taken over. */
  async #takeOverFormat1(): Promise<void> {
    const { catalogue } = this.#dependencies;
    const { signal } = this.#stop;
    for (const { id } of await catalogue.search([catalogue.format1, IS_OPEN])) {
      if (!signal.aborted) await this.#taker.tick(id);
    }
    await sleep(FORMAT_1_MS, undefined, { signal });
  }

  #repeat(step: () => Promise<void>): void {
    const { signal } = this.#stop;
    const loop = async (): Promise<void> => {
      while (!signal.aborted) {
        await step().catch((thrown: unknown) => {
          this.#report(thrown);
          return sleep(AFTER_FAILURE_MS, undefined, { signal });
        });
      }
    };
    this.#track(loop());
  }

  #track(work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work
      // An offer that has been withdrawn, or whose run is over, takes no answer.
      .catch((thrown: unknown) => statusOf(thrown) === STATUS.notFound || this.#report(thrown))
      .finally(() => this.#pending.delete(tracked));
    this.#pending.add(tracked);
  }

  #report(cause: unknown): void {
    if (this.#stop.signal.aborted) return;
    const isOurs = cause instanceof RemandError;
    this.#taker.failed(isOurs ? cause : new RemandError('store-unavailable', messageOf(cause), {}, { cause }));
  }
}

function declined(message: string): { message: string; applicationFailureInfo: { type: string } } {
  return { message, applicationFailureInfo: { type: 'declined' } };
}
