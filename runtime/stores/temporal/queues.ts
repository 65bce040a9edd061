import { setTimeout as sleep } from 'node:timers/promises';
import { type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import { RemandError } from '../../errors.js';
import type { Logs } from './log/logs.js';
import type { RunLog } from './log/run-log.js';
import { type Member, QUEUE_QUERY, QUEUE_SIGNALS, queueId, type Standing } from './protocol.js';
import { CALL_MS, type Server, STATUS, statusOf } from './server.js';
import type { Workers } from './worker/workers.js';

const RETRY_MS = 25;
const MOST_RETRY_MS = 500;

/** Asks the queues of exclusive runs, which `workflow/queue.ts` keeps. */
export class Queues {
  readonly #server: Server;
  readonly #workers: Workers;
  readonly #logs: Logs;

  constructor(server: Server, workers: Workers, logs: Logs) {
    this.#server = server;
    this.#workers = workers;
    this.#logs = logs;
  }

  /** Waits until a new run's workflow has joined its queue, so that any run that is started afterwards is behind it. */
  async joined(log: RunLog): Promise<void> {
    const began = Date.now();
    for (let tries = 1; Date.now() < began + CALL_MS; tries++) {
      const queue = queueAwaitedBy(log);
      if (queue === undefined || (await this.#ask(queue, log)).hasJoined) return;
      await sleep(Math.min(RETRY_MS * tries, MOST_RETRY_MS));
      await log.sync();
    }
    const message = `run ${log.stored.runId} is stored, but Temporal has not yet put it in its queue: it is safe to repeat the start`;
    throw new RemandError('outcome-unknown', message);
  }

  /** The id of the first run in the queue that this one waits in, if it waits. */
  async headOf(log: RunLog): Promise<string | undefined> {
    const queue = queueAwaitedBy(log);
    while (queue !== undefined) {
      const { head } = await this.#ask(queue, log);
      if (!head) break;
      const [key, identity] = head;
      const first = key === log.key ? log : await this.#logs.current(key);
      if (first.identity === identity && !first.damage && !first.position?.needs.isOver) return first.stored.runId;
      // A run that has just ended may not have left yet, and one that was terminated never will.
      const hasLeft = await this.#call(queue, (handle) => handle.signal(QUEUE_SIGNALS.leave, head).then(() => true));
      if (!hasLeft) break;
    }
    return undefined;
  }

  async #ask(queue: string, { key, identity = '' }: RunLog): Promise<Standing> {
    await this.#workers.ready();
    const standing = await this.#call(queue, (handle) =>
      handle.query<Standing, [Member]>(QUEUE_QUERY, [key, identity]),
    );
    return standing ?? { hasJoined: false };
  }

  /** Nothing if the queue has closed, or has not begun. */
  async #call<Result>(queue: string, use: (handle: WorkflowHandle) => Promise<Result>): Promise<Result | undefined> {
    const { client, taskQueue } = this.#server;
    try {
      return await this.#server.call(() => use(client.workflow.getHandle(queueId(taskQueue, queue))));
    } catch (thrown) {
      const isAbsent = thrown instanceof Error && thrown.cause instanceof WorkflowNotFoundError;
      if (isAbsent || statusOf(thrown) === STATUS.precondition) return undefined;
      throw thrown;
    }
  }
}

export function queueAwaitedBy({ position }: RunLog): string | undefined {
  const { queue, isOver } = position?.needs ?? {};
  return queue?.isWaiting && !isOver ? queue.key : undefined;
}
