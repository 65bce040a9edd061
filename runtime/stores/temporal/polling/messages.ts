import type { MessagePort } from 'node:worker_threads';
import type { Endpoint } from '../options.js';
import type { Activities, Unprompted } from '../protocol.js';

/** What a poller takes from the server. */
export type Duty =
  | { readonly kind: 'workflows'; readonly queues: [string] }
  | { readonly kind: 'execute' | 'drive'; readonly queues: readonly string[]; readonly most: number };

export interface Order {
  readonly endpoint: Endpoint;
  readonly identity: string;
  readonly duty: Duty;
  readonly port: MessagePort;
}

/** What the thread needs the engine for. */
export type Call =
  | { readonly type: 'execute'; readonly work: Parameters<Activities['execute']>[0] }
  | { readonly type: 'drive'; readonly work: Parameters<Activities['drive']>[0] }
  | { readonly type: 'unprompted'; readonly work: Unprompted };

export type FromThread =
  | { readonly type: 'ready' }
  | { readonly type: 'stopped'; readonly failure?: string }
  | { readonly type: 'call'; readonly id: number; readonly call: Call };

export type ToThread =
  | { readonly type: 'stop' }
  | { readonly type: 'result'; readonly id: number; readonly value?: unknown; readonly failure?: string };
