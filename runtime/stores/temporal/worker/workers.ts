import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { messageOf, RemandError } from '../../../errors.js';
import { packagePath } from '../../../roots.js';
import { proxyFor } from '../proxy.js';
import type { Server } from '../server.js';

/** Asks the thread to run one store's workers. */
export interface Order {
  readonly connection: NativeConnectionOptions;
  readonly namespace: string;
  readonly taskQueue: string;
  readonly identity: string;
  readonly heartbeatMs: number;
  readonly port: MessagePort;
}

export type ToThread = { readonly type: 'stop' } | { readonly type: 'hold' | 'release'; readonly key: string };
export type FromThread = { readonly type: 'ready' } | { readonly type: 'stopped'; readonly failure?: string };

interface SharedThread {
  readonly thread: Worker;
  /** Those whose workers it runs, each with what to call if it fails. */
  readonly users: Map<Workers, (failure: string) => void>;
}

/** The SDK takes a second to load, so the stores of a process share one thread. Idle, it keeps nothing alive. */
let shared: SharedThread | undefined;

function sharedThread(): SharedThread {
  if (shared) return shared;
  const file = packagePath('dist', 'runtime', 'stores', 'temporal', 'worker', 'thread.js');
  const thread = new Worker(file, { execArgv: [] });
  const users: SharedThread['users'] = new Map();
  thread.on('error', (thrown) => {
    shared = undefined;
    for (const fail of users.values()) fail(messageOf(thrown));
  });
  thread.unref();
  // A worker that vanishes holds up the next write to each run that it had cached, so it is stopped properly.
  process.on('beforeExit', () => {
    for (const workers of users.keys()) void workers.stop();
  });
  shared = { thread, users };
  return shared;
}

/** One store's SDK workers, which run the workflows of its task queue and send the heartbeats of its leases. */
export class Workers {
  /** The keys of the runs whose leases this store may have. */
  readonly held = new Set<string>();
  readonly #server: Server;
  readonly #heartbeatMs: number;
  #running: { port: MessagePort; ready: Promise<void>; stopped: Promise<void> } | undefined;

  constructor(server: Server, heartbeatMs: number) {
    this.#server = server;
    this.#heartbeatMs = heartbeatMs;
  }

  /** Starts them if they are not running. A store that only reads needs none. */
  ready(): Promise<void> {
    this.#running ??= this.#start();
    return this.#running.ready;
  }

  setHeld(key: string, isHeld: boolean): void {
    if (this.held.has(key) === isHeld) return;
    if (isHeld) this.held.add(key);
    else this.held.delete(key);
    this.#running?.port.postMessage({ type: isHeld ? 'hold' : 'release', key } satisfies ToThread);
  }

  async stop(): Promise<void> {
    if (!this.#running) return;
    const { port, ready, stopped } = this.#running;
    await ready.catch(() => {});
    port.ref();
    port.postMessage({ type: 'stop' } satisfies ToThread);
    await stopped;
  }

  #start(): { port: MessagePort; ready: Promise<void>; stopped: Promise<void> } {
    const { thread, users } = sharedThread();
    const { port1: port, port2 } = new MessageChannel();
    const { endpoint, taskQueue, identity } = this.#server;
    const { namespace, ...address } = endpoint;
    const stopped = new Promise<void>((resolve) => port.once('close', resolve));
    const ready = new Promise<void>((resolve, reject) => {
      const end = (failure = 'it was stopped'): void => {
        users.delete(this);
        this.#running = undefined;
        port.close();
        reject(
          new RemandError('store-unavailable', `the worker for Temporal at ${endpoint.address} failed: ${failure}`),
        );
      };
      users.set(this, end);
      port.on('message', (message: FromThread) => {
        if (message.type === 'stopped') return end(message.failure);
        port.unref();
        resolve();
      });
    });
    const connection = { ...address, proxy: proxyFor(endpoint.address) };
    const order: Order = { connection, namespace, taskQueue, identity, heartbeatMs: this.#heartbeatMs, port: port2 };
    thread.postMessage(order, [port2]);
    for (const key of this.held) port.postMessage({ type: 'hold', key } satisfies ToThread);
    return { port, ready, stopped };
  }
}
