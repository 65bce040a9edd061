import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { randomId } from '../../engine/ids.js';
import { messageOf, RemandError } from '../../errors.js';
import type { Endpoint } from './options.js';
import { CHANGED_AT, TAGS } from './summary.js';

/** The gRPC status codes that mean something here. */
export const STATUS = {
  invalid: 3,
  deadline: 4,
  notFound: 5,
  exists: 6,
  denied: 7,
  precondition: 9,
  unavailable: 14,
  unauthenticated: 16,
} as const;

/** One page of history can hold a whole run, and the SDK leaves gRPC's limit at 4 MB. */
const PAGE_BYTES = 128 * 1024 * 1024;
const CONNECT_MS = 5000;
const CALL_MS = 30_000;
/** A server caches its search attributes, so new ones take a while to work. */
const REGISTRATION_TRIES = 60;
/** `IndexedValueType` in Temporal's API. */
const ATTRIBUTES = [
  { name: TAGS.name, type: 'KeywordList', code: 7 },
  { name: CHANGED_AT.name, type: 'Datetime', code: 6 },
];

/** One task queue in one namespace of a Temporal server. */
export class Server {
  /** Names this engine in logs and histories. */
  readonly engine = randomId(10);
  readonly endpoint: Endpoint;
  readonly taskQueue: string;
  readonly connection: Connection;
  readonly client: Client;
  #attributes: Promise<void> | undefined;

  static async connect(endpoint: Endpoint, taskQueue: string): Promise<Server> {
    const server = new Server(endpoint, taskQueue);
    const { namespace, address } = endpoint;
    try {
      await server.call(() => server.connection.workflowService.describeNamespace({ namespace }), CONNECT_MS);
    } catch (thrown) {
      await server.connection.close();
      if (statusOf(thrown) !== STATUS.notFound) throw thrown;
      throw new RemandError('store-unavailable', `Temporal at ${address} has no namespace "${namespace}"`);
    }
    return server;
  }

  private constructor(endpoint: Endpoint, taskQueue: string) {
    const { namespace, ...address } = endpoint;
    this.endpoint = endpoint;
    this.taskQueue = taskQueue;
    try {
      this.connection = Connection.lazy({ ...address, channelArgs: { 'grpc.max_receive_message_length': PAGE_BYTES } });
    } catch (cause) {
      throw new RemandError('option-invalid', `tls: ${messageOf(cause)}`, {}, { cause });
    }
    this.client = new Client({ connection: this.connection, namespace, identity: this.engine });
  }

  workflowId(key: string): string {
    return `${this.taskQueue}/${key}`;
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

  #explain(thrown: unknown): string {
    const { address, namespace } = this.endpoint;
    const status = statusOf(thrown);
    const details = grpcErrorIn(thrown)?.details ?? messageOf(thrown);
    if (status === STATUS.unavailable || status === STATUS.deadline) {
      return `Temporal cannot be reached at ${address}: check that the server is running, its address, and whether it wants TLS`;
    }
    if (status === STATUS.denied || status === STATUS.unauthenticated) {
      return `Temporal at ${address} denied access to the namespace "${namespace}": check the API key or certificate (${details})`;
    }
    return `Temporal at ${address} refused a call: ${details}`;
  }

  /** Makes sure that the namespace has the search attributes by which runs are listed. */
  requireAttributes(): Promise<void> {
    this.#attributes ??= this.#register().catch((thrown: unknown) => {
      this.#attributes = undefined;
      throw thrown;
    });
    return this.#attributes;
  }

  async #register(): Promise<void> {
    const { namespace, address } = this.endpoint;
    const missing = (reason: string): RemandError => {
      const flags = ATTRIBUTES.map(({ name, type }) => `--name ${name} --type ${type}`).join(' ');
      const message = `the namespace "${namespace}" at ${address} lacks Remand's search attributes, and adding them failed (${reason}); have them added: temporal operator search-attribute create --namespace ${namespace} ${flags}`;
      return new RemandError('store-unavailable', message);
    };
    for (let tries = 0; !(await this.#hasAttributes()); tries++) {
      if (tries === REGISTRATION_TRIES) throw missing('the server does not show them');
      if (tries > 0) await sleep(500);
      // Two processes that add attributes at once can lose one, so each try adds them again.
      const searchAttributes = Object.fromEntries(ATTRIBUTES.map(({ name, code }) => [name, code]));
      await this.call(() => this.connection.operatorService.addSearchAttributes({ namespace, searchAttributes })).catch(
        (thrown: unknown) => {
          if (statusOf(thrown) !== STATUS.exists) throw missing(grpcErrorIn(thrown)?.details ?? messageOf(thrown));
        },
      );
    }
  }

  /** Asks by using them, since Temporal Cloud lets no client list them. */
  async #hasAttributes(): Promise<boolean> {
    const { namespace } = this.endpoint;
    const query = `${TAGS.name} = 'none' AND ${CHANGED_AT.name} < '2000-01-01T00:00:00Z'`;
    try {
      await this.call(() => this.connection.workflowService.listWorkflowExecutions({ namespace, query, pageSize: 1 }));
      return true;
    } catch (thrown) {
      if (statusOf(thrown) === STATUS.invalid) return false;
      throw thrown;
    }
  }
}

export function statusOf(thrown: unknown): number | undefined {
  return grpcErrorIn(thrown)?.code;
}

function grpcErrorIn(thrown: unknown): { code: number; details: string } | undefined {
  if (isGrpcServiceError(thrown)) return thrown;
  return thrown instanceof Error ? grpcErrorIn(thrown.cause) : undefined;
}
