import type { WorkflowService } from '@temporalio/client';
import { type Server, STATUS, statusOf } from '../server.js';

type Page = Awaited<ReturnType<WorkflowService['getWorkflowExecutionHistory']>>;
export type HistoryEvent = NonNullable<NonNullable<Page['history']>['events']>[number];

/** The latest execution of a workflow id. */
export interface Description {
  readonly executionId: string;
  readonly firstExecutionId: string;
  readonly length: number;
  readonly state: 'open' | 'completed' | 'terminated';
}

/** By `WorkflowExecutionStatus`. Any other way of closing is an operator's doing. */
const STATES: Readonly<Record<number, Description['state']>> = { 1: 'open', 2: 'completed' };

export async function describe(server: Server, workflowId: string): Promise<Description | undefined> {
  const request = { namespace: server.namespace, execution: { workflowId } };
  try {
    const { workflowExecutionInfo: info } = await server.call(() => server.service.describeWorkflowExecution(request));
    return {
      executionId: info?.execution?.runId ?? '',
      firstExecutionId: info?.firstRunId ?? '',
      length: Number(info?.historyLength),
      state: STATES[info?.status ?? 0] ?? 'terminated',
    };
  } catch (thrown) {
    if (statusOf(thrown) === STATUS.notFound) return undefined;
    throw thrown;
  }
}

/** A place in the history of one workflow execution. Reading needs no worker. */
export class HistoryCursor {
  readonly workflowId: string;
  readonly executionId: string;
  readonly #server: Server;
  #token: Uint8Array | undefined;
  #length = 0;

  constructor(server: Server, workflowId: string, executionId: string) {
    this.#server = server;
    this.workflowId = workflowId;
    this.executionId = executionId;
  }

  /** Reads on to a length that the history is known to have. A page is passed only once it has been taken. */
  async readTo(length: number, take: (events: HistoryEvent[]) => Promise<void> | void): Promise<void> {
    while (this.#length < length && this.#token?.length !== 0) {
      const { history, nextPageToken } = await this.#server.call(() => this.#fetch());
      const events = history?.events ?? [];
      await take(events);
      this.#token = nextPageToken;
      this.#length = Number(events.at(-1)?.eventId ?? this.#length);
    }
  }

  /** Waits until there is more to read, or some seconds have passed, and says which. */
  async hasMore(signal: AbortSignal): Promise<boolean> {
    const { history } = await this.#server.poll(signal, () => this.#fetch(1));
    return Boolean(history?.events?.length);
  }

  #fetch(maximumPageSize?: number): Promise<Page> {
    const { service, namespace } = this.#server;
    const execution = { workflowId: this.workflowId, runId: this.executionId };
    const page = { nextPageToken: this.#token, maximumPageSize, waitNewEvent: true };
    return service.getWorkflowExecutionHistory({ namespace, execution, ...page });
  }
}
