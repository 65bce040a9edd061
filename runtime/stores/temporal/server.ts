import { Client, Connection, isGrpcServiceError, type WorkflowService } from '@temporalio/client';
import { randomId } from '../../engine/ids.js';
import { messageOf, RemandError } from '../../errors.js';
import type { Endpoint, StoreOptions } from './options.js';
import { proxyFor } from './proxy.js';
import { Sealer } from './sealer.js';

/** The gRPC status codes that mean something here. */
export const STATUS = {
  invalid: 3,
  deadline: 4,
  notFound: 5,
  exists: 6,
  denied: 7,
  exhausted: 8,
  precondition: 9,
  aborted: 10,
  unavailable: 14,
  unauthenticated: 16,
} as const;

/** One page of history can hold a whole segment, and the SDK leaves gRPC's limit at 4 MB. */
const PAGE_BYTES = 128 * 1024 * 1024;
const CONNECT_MS = 5000;
export const CALL_MS = 30_000;
/** Longer than the minute after which a server ends a long poll. */
const POLL_MS = 90_000;

/** One store's connection to one task queue in one namespace of a Temporal server. */
export class Server {
  /** Names this store in leases and histories. */
  readonly identity = randomId(10);
  readonly endpoint: Endpoint;
  readonly namespace: string;
  readonly taskQueue: string;
  readonly connection: Connection;
  readonly service: WorkflowService;
  /** It has no codecs: what needs them is sealed before it gets here. */
  readonly client: Client;
  readonly sealer: Sealer;

  static async connect(options: StoreOptions): Promise<Server> {
    const server = new Server(options);
    const { namespace, address } = options.endpoint;
    try {
      await server.call(() => server.service.describeNamespace({ namespace }), CONNECT_MS);
    } catch (thrown) {
      await server.connection.close();
      if (statusOf(thrown) !== STATUS.notFound) throw thrown;
      throw new RemandError('store-unavailable', `Temporal at ${address} has no namespace "${namespace}"`);
    }
    return server;
  }

  private constructor({ endpoint, taskQueue, dataConverter }: StoreOptions) {
    const { namespace, ...address } = endpoint;
    this.endpoint = endpoint;
    this.namespace = namespace;
    this.taskQueue = taskQueue;
    const channelArgs = {
      'grpc.max_receive_message_length': PAGE_BYTES,
      'grpc.enable_http_proxy': proxyFor(endpoint.address) ? 1 : 0,
    };
    const connection = withOption('tls', () => Connection.lazy({ ...address, channelArgs }));
    const converting = withOption('dataConverter', () => new Client({ connection, dataConverter }));
    this.connection = connection;
    this.service = connection.workflowService;
    this.client = new Client({ connection, namespace, identity: this.identity });
    this.sealer = new Sealer(converting.options.loadedDataConverter);
  }

  /** Makes a call within a deadline. It fails with a `RemandError`, from which `statusOf` can still read the status. */
  async call<Result>(make: () => Promise<Result>, milliseconds = CALL_MS): Promise<Result> {
    try {
      return await this.connection.withDeadline(Date.now() + milliseconds, make);
    } catch (cause) {
      if (cause instanceof RemandError) throw cause;
      throw new RemandError('store-unavailable', this.#explain(cause), {}, { cause });
    }
  }

  /** Makes a call that the server holds until it has something to say. */
  poll<Result>(signal: AbortSignal, make: () => Promise<Result>): Promise<Result> {
    // The SDK never takes its listener off a signal, so each call gets one of its own.
    const call = new AbortController();
    const abort = (): void => call.abort();
    signal.throwIfAborted();
    signal.addEventListener('abort', abort);
    return this.call(() => this.connection.withAbortSignal(call.signal, make), POLL_MS).finally(() =>
      signal.removeEventListener('abort', abort),
    );
  }

  #explain(thrown: unknown): string {
    const { address, namespace } = this.endpoint;
    const status = statusOf(thrown);
    if (status === STATUS.unavailable || status === STATUS.deadline) {
      return `Temporal cannot be reached at ${address}: check that the server is running, its address, and whether it wants TLS`;
    }
    if (status === STATUS.denied || status === STATUS.unauthenticated) {
      return `Temporal at ${address} denied access to the namespace "${namespace}": check the API key or certificate (${detailsOf(thrown)})`;
    }
    return `Temporal at ${address} refused a call: ${detailsOf(thrown)}`;
  }
}

export function statusOf(thrown: unknown): number | undefined {
  return grpcErrorIn(thrown)?.code;
}

export function detailsOf(thrown: unknown): string {
  return grpcErrorIn(thrown)?.details ?? messageOf(thrown);
}

function grpcErrorIn(thrown: unknown): { code: number; details: string } | undefined {
  if (isGrpcServiceError(thrown)) return thrown;
  return thrown instanceof Error ? grpcErrorIn(thrown.cause) : undefined;
}

function withOption<Result>(name: string, use: () => Result): Result {
  try {
    return use();
  } catch (cause) {
    throw new RemandError('option-invalid', `${name}: ${messageOf(cause)}`, {}, { cause });
  }
}
