import { RemandError } from '../../errors.js';
import type { RunState } from '../../machine/index.js';
import { History, readLog } from './history.js';
import { Replica } from './replica.js';
import { type Server, STATUS, statusOf } from './server.js';

/** Where the server says that a run stands. */
interface Position {
  /** Temporal's ids of the run's first execution and of its current one. */
  readonly first: string;
  readonly current: string;
  readonly lastEventId: number;
}

/** Longer than the 20 seconds after which a server ends a long poll. */
const POLL_MS = 70_000;

export async function positionOf(server: Server, key: string): Promise<Position | undefined> {
  const request = { namespace: server.endpoint.namespace, execution: { workflowId: server.workflowId(key) } };
  try {
    const { workflowExecutionInfo: info } = await server.call(() =>
      server.connection.workflowService.describeWorkflowExecution(request),
    );
    const current = info?.execution?.runId ?? '';
    return { first: info?.firstRunId ?? '', current, lastEventId: Number(info?.historyLength) };
  } catch (thrown) {
    if (statusOf(thrown) === STATUS.notFound) return undefined;
    throw thrown;
  }
}

/** Keeps a replica up with the histories of one run. It needs no worker. */
export class Follower {
  readonly key: string;
  readonly replica: Replica;
  /** Entries up to this length were there before this engine did anything, so they are not announced. */
  announcesAfter = Number.POSITIVE_INFINITY;
  readonly #server: Server;
  readonly #first: string;
  readonly #passed = new Set<string>();
  #history: History;
  #reading: { done: Promise<void>; controller: AbortController; waiters: number } | undefined;

  constructor(server: Server, key: string, name: string, { first, current }: Position) {
    this.key = key;
    this.replica = new Replica(name);
    this.#server = server;
    this.#first = first;
    this.#history = this.#open(current);
  }

  get state(): RunState {
    const { state } = this.replica;
    if (this.isClosed && !state.end) throw this.terminated();
    return state;
  }

  /** The workflow is over: the log will not grow. */
  get isClosed(): boolean {
    return this.#history.isClosed;
  }

  /** The log is on its way to a new execution. Whoever set that off stays until it has arrived. */
  get isMoving(): boolean {
    return !this.#history.isWhole && !this.isClosed;
  }

  get fault(): string | undefined {
    return this.#history.fault;
  }

  terminated(): RemandError {
    const message = `run ${this.replica.state.started.runId} cannot go on: its workflow, ${this.#server.workflowId(this.key)}, was terminated in Temporal`;
    return new RemandError('run-damaged', message);
  }

  /** False if the id now belongs to another run, because retention has removed this one. */
  isAt({ first, current }: Position): boolean {
    return first === this.#first && (!this.isClosed || this.#hasReached(current));
  }

  async catchUp({ current, lastEventId }: Position): Promise<void> {
    const isThere = (): boolean =>
      this.#history.execution.runId === current && this.#history.lastEventId >= lastEventId;
    await this.until(() => this.#passed.has(current) || isThere());
    const { previous, inherited, execution } = this.#history;
    if (previous !== undefined && this.replica.received < inherited) {
      const { connection, endpoint } = this.#server;
      const earlier = { ...execution, runId: previous };
      const text = await this.#server.call(() => readLog(connection.workflowService, endpoint.namespace, earlier));
      this.replica.take({ offset: 0, text });
    }
    this.announcesAfter = Math.min(this.announcesAfter, this.replica.length);
  }

  /** Follows the run until the condition holds, the workflow closes or the signal fires. */
  async until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    while (!holds() && !this.isClosed && !signal?.aborted) await this.advance(signal);
  }

  /** Waits for one more page. Everyone who waits shares one poll, which ends when the last of them leaves. */
  async advance(signal?: AbortSignal): Promise<void> {
    if (this.#reading?.controller.signal.aborted) return this.#reading.done;
    const reading = this.#reading ?? this.#read();
    let leave = (): void => {};
    reading.waiters++;
    try {
      await new Promise<void>((resolve, reject) => {
        leave = resolve;
        signal?.addEventListener('abort', leave);
        reading.done.then(resolve, reject);
      });
    } finally {
      signal?.removeEventListener('abort', leave);
      if (--reading.waiters === 0 && this.#reading === reading) reading.controller.abort();
    }
  }

  #read(): { done: Promise<void>; controller: AbortController; waiters: number } {
    const controller = new AbortController();
    const done = this.#readPage(controller.signal).finally(() => {
      this.#reading = undefined;
    });
    this.#reading = { done, controller, waiters: 0 };
    return this.#reading;
  }

  async #readPage(signal: AbortSignal): Promise<void> {
    const history = this.#history;
    const { connection } = this.#server;
    try {
      const chunks = await this.#server.call(() => connection.withAbortSignal(signal, () => history.read()), POLL_MS);
      for (const chunk of chunks) this.replica.take(chunk);
      if (this.replica.damage) throw this.replica.damage;
      if (history.previous !== undefined) this.#passed.add(history.previous);
      if (history.next !== undefined) this.#moveTo(history.next);
    } catch (thrown) {
      if (signal.aborted) return;
      // Retention may have removed the execution that this engine last saw.
      const position = statusOf(thrown) === STATUS.notFound ? await positionOf(this.#server, this.key) : undefined;
      if (position?.first !== this.#first || this.#hasReached(position.current)) throw thrown;
      this.#moveTo(position.current);
    }
  }

  #hasReached(executionId: string): boolean {
    return this.#history.execution.runId === executionId || this.#passed.has(executionId);
  }

  #moveTo(executionId: string): void {
    this.#passed.add(this.#history.execution.runId);
    this.#history = this.#open(executionId);
  }

  #open(runId: string): History {
    const { connection, endpoint } = this.#server;
    const workflowId = this.#server.workflowId(this.key);
    return new History(connection.workflowService, endpoint.namespace, { workflowId, runId });
  }
}
