import { RemandError } from '../../../errors.js';
import { awaitsCancel, firstSegmentId, nextSegmentId, type Position, type Receipt } from '../protocol.js';
import type { Server } from '../server.js';
import { type Body, Content, openBodies } from './content.js';
import { type Format1Run, format1Id, readFormat1 } from './format-1.js';
import { describe } from './history.js';
import { SegmentReader, type StoredWrite } from './segment-reader.js';

/** This store's copy of one run, kept up with the histories of its segments. */
export class RunLog {
  readonly key: string;
  /** What its segments hold. Nothing but `format1` is set for a run that has none. */
  stored = new Content();
  position: Position | undefined;
  /** The last segment. */
  segment: SegmentReader | undefined;
  /** Set until a run of format 1 has been taken over. Its old workflow then has the log, whatever the segments hold. */
  format1: Format1Run | undefined;
  /** Counts what has been learnt from the server, so it does not move with this store's own writes. */
  revision = 0;
  /** The revision that the engine last read. */
  shown = 0;
  /** A write's receipt shows whether anything else has happened, so a watch need not look just after one. */
  wroteAt = 0;
  /** The write that this store is sending, and whether it has been seen in a history. */
  sending: { readonly id: string; isStored: boolean } | undefined;
  readonly #server: Server;
  #first: SegmentReader | undefined;
  #isCancelRequested = false;
  /** Retention has taken the end of its chain, and not yet the start. */
  #hasExpired = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(server: Server, key: string) {
    this.#server = server;
    this.key = key;
  }

  /** Nothing if there is no such run. */
  get content(): Content | undefined {
    return this.format1?.content ?? (this.position?.writes && !this.#hasExpired ? this.stored : undefined);
  }

  get identity(): string | undefined {
    return this.position?.identity ?? this.format1?.firstExecutionId;
  }

  /** The store that has the lease, unless Temporal has given it up. */
  get holder(): string | undefined {
    const lease = this.position?.lease;
    return lease && !this.segment?.lostLeases.has(lease.id) ? lease.holder : undefined;
  }

  get awaitsCancel(): boolean {
    if (this.format1) return this.format1.isCancelRequested && this.format1.state === 'open';
    return awaitsCancel(this.#isCancelRequested, this.position?.needs ?? {});
  }

  /** Why it takes no more writes, if so. */
  get damage(): RemandError | undefined {
    const { segment, format1 } = this;
    const workflowId = segment?.cursor.workflowId ?? format1Id(this.#server.taskQueue, this.key);
    if (!this.#hasExpired && (segment ?? format1)?.state !== 'terminated') return undefined;
    const cause = this.#hasExpired ? 'has lost its later segments to retention' : 'was terminated in Temporal';
    const runId = (format1?.content ?? this.stored).runId;
    return new RemandError('run-damaged', `run ${runId} cannot go on: its workflow, ${workflowId}, ${cause}`);
  }

  /** Terminating a failed run gives it up to retention, and it can be read until then. */
  get isReadable(): boolean {
    return !this.damage || (this.format1?.hasFailed ?? this.stored.index?.status === 'failed');
  }

  /** Takes in every write that had been acknowledged to anyone when it was called. */
  sync(): Promise<void> {
    return this.#inTurn(async () => {
      const before = this.#stamp();
      await this.#readSegments();
      this.format1 = this.position?.isIndexed ? undefined : await readFormat1(this.#server, this.key, this.format1);
      if (this.#stamp() !== before) this.revision++;
    });
  }

  /** Before a run's first write this does instead of `sync`, since starting its workflow shows whether it has segments. */
  syncFormat1(): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.segment) this.format1 = await readFormat1(this.#server, this.key, this.format1);
    });
  }

  /** Takes in a write of this store's own, which then need not be opened when a history shows it. */
  async wrote({ position, isCancelRequested = false }: Receipt, body: Body): Promise<void> {
    this.wroteAt = Date.now();
    const isNext = await this.#inTurn(() => {
      if (position.writes !== (this.position?.writes ?? 0) + 1) return false;
      this.#add(position, body);
      return true;
    });
    if (!isNext || (isCancelRequested && !this.#isCancelRequested)) await this.sync();
  }

  /** Notes the first segment of a run, which this store has just started. */
  began(executionId: string, position: Position, body?: Body): Promise<void> {
    return this.#inTurn(() => {
      if (this.#first?.cursor.executionId === executionId) return;
      this.#restart(executionId);
      this.#add(position, body ?? { events: [] });
    });
  }

  async #readSegments(): Promise<void> {
    const server = this.#server;
    const firstId = firstSegmentId(server.taskQueue, this.key);
    let found = await describe(server, this.segment?.cursor.workflowId ?? firstId);
    // Retention may have removed a run that was over, and its id may have been used again.
    if (found?.state !== 'open' || found.executionId !== this.segment?.cursor.executionId) {
      const first = this.segment === this.#first ? found : await describe(server, firstId);
      if (
        first?.executionId !== this.#first?.cursor.executionId ||
        found?.executionId !== this.segment?.cursor.executionId
      ) {
        this.#restart(first?.executionId);
        found = first;
      }
    }
    while (found && this.segment) {
      const { segment } = this;
      await segment.readTo(found, (writes) => this.#take(writes));
      this.#isCancelRequested ||= segment.isCancelRequested;
      // A segment that has completed is followed by another if the run had a write after that.
      if (!segment.start || (!segment.hasMoved && segment.state !== 'completed')) return;
      const nextId = nextSegmentId(segment.start);
      found = await describe(server, nextId);
      if (found) this.segment = new SegmentReader(server, nextId, found.executionId);
      else this.#hasExpired = segment.hasMoved;
    }
  }

  async #take(writes: readonly StoredWrite[]): Promise<void> {
    const fresh = writes.filter(({ position }) => position.writes > (this.position?.writes ?? -1));
    const bodies = await openBodies(
      this.#server.sealer,
      fresh.map(({ pieces }) => pieces),
    );
    for (const [index, { position }] of fresh.entries()) this.#add(position, bodies[index] ?? { events: [] });
    for (const { id, position } of writes) {
      if (this.sending && this.sending.id === id) this.sending.isStored = true;
      // The start of a segment has the same count as the write before it, but may know of a lost lease.
      if (position.writes === this.position?.writes) this.position = position;
    }
  }

  #add(position: Position, body: Body): void {
    this.stored.add(body);
    this.position = position;
    if (position.isIndexed) this.format1 = undefined;
  }

  #restart(executionId: string | undefined): void {
    const workflowId = firstSegmentId(this.#server.taskQueue, this.key);
    this.#first = executionId === undefined ? undefined : new SegmentReader(this.#server, workflowId, executionId);
    this.segment = this.#first;
    this.stored = new Content();
    this.position = undefined;
    this.#isCancelRequested = false;
    this.#hasExpired = false;
  }

  /** Differs whenever the engine would read something new. */
  #stamp(): string {
    const { identity, position, holder, format1, segment } = this;
    const isTerminated = segment?.state === 'terminated';
    return JSON.stringify([identity, position?.writes, holder, format1?.length, this.awaitsCancel, isTerminated]);
  }

  /** Opening a body takes time, so those who change this copy take turns. */
  #inTurn<Result>(change: () => Promise<Result> | Result): Promise<Result> {
    const done = this.#queue.then(change);
    this.#queue = done.catch(() => {});
    return done;
  }
}
