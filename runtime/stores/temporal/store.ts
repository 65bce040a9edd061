import { isDeepStrictEqual } from 'node:util';
import type {
  Dispatch,
  ListedRun,
  LogTail,
  RequestAddress,
  RequestQuery,
  RunQuery,
  Store,
  StoreLimits,
  Taker,
  Write,
} from '../../engine/store.js';
import { Dispatcher } from './dispatcher.js';
import { keyOfRun, keyOfVersion, newRequestId } from './keys.js';
import { Catalogue } from './listings/catalogue.js';
import { listChanges } from './listings/changes.js';
import { Queries } from './listings/queries.js';
import { requireAttributes } from './listings/registration.js';
import { type Summary, summarise } from './listings/summary.js';
import { Logs } from './log/logs.js';
import type { RunLog } from './log/run-log.js';
import { type Outgoing, Sender } from './log/sender.js';
import { takeOver } from './log/take-over.js';
import type { StoreOptions } from './options.js';
import { queues } from './protocol.js';
import { Queues } from './queues.js';
import { Server } from './server.js';
import { Workers } from './worker/workers.js';

const MEBIBYTE = 1024 * 1024;

export const LIMITS: StoreLimits = {
  where: 'on Temporal',
  valueBytes: 1.5 * MEBIBYTE,
  writeBytes: MEBIBYTE,
  logBytes: 20 * MEBIBYTE,
};

/** Keeps runs on a Temporal server. `protocol.ts` says how. */
export class TemporalStore implements Store {
  readonly limits = LIMITS;
  readonly newRequestId = newRequestId;
  readonly #server: Server;
  readonly #heartbeatMs: number;
  readonly #logs: Logs;
  readonly #workers: Workers;
  readonly #sender: Sender;
  readonly #catalogue: Catalogue;
  readonly #queries: Queries;
  readonly #queues: Queues;

  static async open(options: StoreOptions): Promise<TemporalStore> {
    return new TemporalStore(await Server.connect(options), options.heartbeatMs);
  }

  private constructor(server: Server, heartbeatMs: number) {
    this.#server = server;
    this.#heartbeatMs = heartbeatMs;
    this.#logs = new Logs(server);
    this.#workers = new Workers(server, heartbeatMs);
    this.#sender = new Sender(server, this.#workers);
    this.#catalogue = new Catalogue(server);
    this.#queries = new Queries(this.#catalogue, this.#logs);
    this.#queues = new Queues(server, this.#workers, this.#logs);
  }

  now(): number {
    return this.#sender.clock.now();
  }

  async append(write: Write): Promise<boolean> {
    const log = this.#logs.of(keyOfRun(write.runId));
    const wantsLease = write.lease === 'hold';
    // The workers must be up before the lease is taken, or Temporal could miss its first heartbeat.
    await Promise.all([
      this.#prepare(log, write),
      requireAttributes(this.#server),
      wantsLease && this.#workers.ready(),
    ]);
    const isSameRun = write.seq === 0 ? !log.content : log.content && (write.identity ?? log.identity) === log.identity;
    const seq = log.content?.events.length ?? 0;
    // A writer that keeps losing sends its stale write all the same: the workflow then reserves the next turn for it.
    if (!isSameRun || (write.seq !== seq && !(write.isStarved && write.seq < seq))) return false;

    const outgoing = this.#outgoing(log, write);
    const wasHeld = this.#workers.held.has(log.key);
    // If no answer comes, the lease is taken to be as the write asked.
    let isHeld = wantsLease;
    if (wantsLease) this.#workers.setHeld(log.key, true);
    try {
      const isStored = await this.#sender.send(log, outgoing);
      if (!isStored) isHeld = wasHeld;
      else if (outgoing.memo) this.#catalogue.wrote(outgoing.memo);
      if (isStored && write.seq === 0 && write.index.queue) await this.#queues.joined(log);
      return isStored;
    } finally {
      this.#workers.setHeld(log.key, isHeld);
    }
  }

  async read(runId: string, seq: number): Promise<LogTail | undefined> {
    const log = await this.#logs.current(keyOfRun(runId));
    const { content, identity, holder, format1, position } = log;
    log.shown = log.revision;
    if (content?.runId !== runId || identity === undefined) return undefined;
    if (!log.isReadable) throw log.damage;
    const isLeased = holder !== undefined && holder !== this.#server.identity;
    // A closed run of format 1 is listed as it is, and copied only if there is something to add to it.
    const isIndexed = position?.isIndexed ?? format1?.state !== 'open';
    const tail = {
      identity,
      events: content.events.slice(seq),
      isLeased,
      isIndexed,
      isCancelRequested: log.awaitsCancel,
    };
    return { ...tail, queueHead: await this.#queues.headOf(log) };
  }

  async manifest(runId: string, digest: string): Promise<unknown> {
    const key = keyOfRun(runId);
    return this.#logs.of(key).content?.manifests.get(digest) ?? (await this.#logs.read(key))?.manifests.get(digest);
  }

  watch(runId: string, listener: () => void): () => void {
    // If the holder has died, it takes a worker for the workflow to find that out. A failure shows at the next write.
    this.#workers.ready().catch(() => {});
    const key = keyOfRun(runId);
    const stop = this.#logs.watch(key, listener);
    return () => {
      stop();
      this.#workers.setHeld(key, false);
    };
  }

  runs(query: RunQuery): Promise<ListedRun[]> {
    return this.#queries.runs(query);
  }

  requests(query: RequestQuery): Promise<RequestAddress[]> {
    return this.#queries.requests(query);
  }

  findRequests(prefix: string): Promise<RequestAddress[]> {
    return this.#queries.findRequests(prefix);
  }

  async due(): Promise<string[]> {
    const { timed, queued } = await this.#queries.due(this.now());
    const waiting = new Set(queued.map(({ id }) => id));
    // One run of each queue is enough to ask who is first there.
    const asking = new Map(
      queued
        .toSorted((left, right) => left.startedAt.localeCompare(right.startedAt))
        .map(({ queue, id }) => [queue, id]),
    );
    for (const id of asking.values()) {
      const head = await this.#queues.headOf(await this.#logs.current(keyOfRun(id)));
      if (head !== undefined && waiting.has(head)) timed.push(head);
    }
    return timed;
  }

  changes(cursor?: string): Promise<{ runIds: string[]; cursor: string }> {
    return listChanges(this.#catalogue, this.now(), cursor);
  }

  dispatch(taker: Taker): Dispatch {
    const dependencies = { server: this.#server, logs: this.#logs, workers: this.#workers, catalogue: this.#catalogue };
    return new Dispatcher(dependencies, taker);
  }

  async close(): Promise<void> {
    this.#logs.close();
    const release = async (key: string): Promise<unknown> =>
      this.#sender.send(await this.#logs.current(key), { terms: { events: 0 }, body: { events: [] } });
    // A lease that cannot be given up now is lost with its heartbeats.
    await Promise.allSettled([...this.#workers.held].map(release));
    await this.#workers.stop();
    await this.#server.connection.close();
  }

  /** Updates this store's copy of the log if the write does not follow on from it, and takes over a run of format 1. */
  async #prepare(log: RunLog, { seq, identity = log.identity }: Write): Promise<void> {
    if (log.position?.isIndexed && log.position.seq === seq && log.identity === identity) return;
    if (seq === 0 && !log.segment) return log.syncFormat1();
    await log.sync();
    if (seq === 0 || !log.format1) return;
    if (log.damage) throw log.damage;
    await takeOver(this.#server, this.#sender, log);
  }

  #outgoing({ stored }: RunLog, write: Write): Outgoing & { memo?: Summary } {
    const { runId, seq, events, index, isListedChange, isStarved } = write;
    const { status, fingerprint, due, isEnding, isOver, queue } = index;
    const before = stored.index;
    const isRelisted = isListedChange || write.requests.length > 0 || !before;
    const requests = (): Map<string, Write['requests'][number]> =>
      new Map([...stored.requests, ...write.requests.map((request) => [request.id, request] as const)]);
    const listed =
      isRelisted || before.status !== status || before.fingerprint !== fingerprint || before.due !== due
        ? summarise({ id: runId, seq: seq + events.length, now: this.now() }, index, [...requests().values()])
        : undefined;
    const driver = index.needsDriver ? queues.drivers(this.#server.taskQueue, keyOfVersion(index)) : undefined;
    const manifests = [...write.manifests].filter(([digest]) => !stored.manifests.has(digest));
    return {
      terms: {
        seq,
        events: events.length,
        hold: write.lease === 'hold' ? { heartbeatMs: this.#heartbeatMs } : undefined,
        needs: { driver, due, isCancelled: status === 'cancelled' || isEnding, isOver: isOver || undefined, queue },
        isIndexed: true,
        listing: listed?.listing,
        isStarved: isStarved || undefined,
      },
      body: {
        events,
        runId: seq === 0 ? runId : undefined,
        manifests: manifests.length > 0 ? Object.fromEntries(manifests) : undefined,
        requests: write.requests.length > 0 ? write.requests : undefined,
        index: isDeepStrictEqual({ due: undefined, isEnding: undefined, queue: undefined, ...before }, index)
          ? undefined
          : index,
      },
      memo: listed?.summary,
    };
  }
}
