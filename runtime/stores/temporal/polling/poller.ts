import { MessageChannel, Worker } from 'node:worker_threads';
import { messageOf, RemandError } from '../../../errors.js';
import { inPackage } from './installation.js';
import type { Call, FromThread, Order, ToThread } from './messages.js';

export type Assignment = Omit<Order, 'port'>;
export type Respond = (call: Call) => Promise<unknown>;

/** The SDK takes a second to load, so the engines of a process share one thread. Idle, it keeps nothing alive. */
let shared: { thread: Worker; listeners: Set<(failure: string) => void> } | undefined;

function sharedThread(): NonNullable<typeof shared> {
  if (shared) return shared;
  const thread = new Worker(inPackage('dist', 'runtime', 'stores', 'temporal', 'polling', 'thread.js'), {
    execArgv: [],
  });
  const listeners = new Set<(failure: string) => void>();
  thread.on('error', (thrown) => {
    shared = undefined;
    for (const listener of listeners) listener(messageOf(thrown));
  });
  thread.unref();
  shared = { thread, listeners };
  return shared;
}

/** The SDK workers of one duty, from their start to their stop. */
export class Poller {
  readonly ready: Promise<void>;
  /** Rejects if it stops of itself. */
  readonly stopped: Promise<void>;
  readonly #post: (message: ToThread) => void;

  constructor(assignment: Assignment, respond: Respond) {
    const { thread, listeners } = sharedThread();
    const { port1: port, port2 } = new MessageChannel();
    let becomeReady = (): void => {};
    this.#post = (message) => port.postMessage(message);
    this.stopped = new Promise((resolve, reject) => {
      const end = (failure?: string): void => {
        listeners.delete(end);
        port.close();
        if (failure === undefined) resolve();
        else {
          const message = `the worker for Temporal at ${assignment.endpoint.address} failed: ${failure}`;
          reject(new RemandError('store-unavailable', message));
        }
      };
      listeners.add(end);
      port.on('message', (message: FromThread) => {
        if (message.type === 'ready') becomeReady();
        else if (message.type === 'stopped') end(message.failure);
        else {
          respond(message.call).then(
            (value) => this.#post({ type: 'result', id: message.id, value }),
            (thrown) => this.#post({ type: 'result', id: message.id, failure: messageOf(thrown) }),
          );
        }
      });
    });
    this.ready = new Promise((resolve, reject) => {
      becomeReady = resolve;
      this.stopped.catch(reject);
    });
    thread.postMessage({ ...assignment, port: port2 } satisfies Order, [port2]);
  }

  /** Takes nothing new, and finishes what it has taken. */
  async stop(): Promise<void> {
    await this.ready.then(() => this.#post({ type: 'stop' })).catch(() => {});
    await this.stopped.catch(() => {});
  }
}
