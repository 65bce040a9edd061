import type { WorkflowService } from '@temporalio/client';
import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { Generation } from './protocol.js';

type Page = Awaited<ReturnType<typeof fetchPage>>;
type HistoryEvent = NonNullable<NonNullable<Page['history']>['events']>[number];

interface Execution {
  readonly workflowId?: string;
  readonly runId: string;
}

/** A piece of a run's log. */
export interface Chunk {
  readonly offset: number;
  readonly text: string;
  /** The engine whose worker wrote it. Absent if it came from an earlier execution. */
  readonly writer?: string;
}

/** `WorkflowTaskFailedCause`: the workflow's code threw, or does not fit its history. */
const CODE_FAULTS = [14, 24];

/** Reads the log out of the history of one workflow execution, page by page. */
export class History {
  readonly execution: Execution;
  lastEventId = 0;
  isClosed = false;
  /** The execution that this one continued from, and the one that it continued as. */
  previous: string | undefined;
  next: string | undefined;
  /** How much of the log the execution before had. */
  inherited = 0;
  /** Why the workflow cannot run, if its last task failed. */
  fault: string | undefined;
  readonly #service: WorkflowService;
  readonly #namespace: string;
  readonly #carries = new Set<number>();
  #token: Uint8Array | undefined;
  #offset = 0;
  #writer: string | undefined;

  constructor(service: WorkflowService, namespace: string, execution: Execution) {
    this.#service = service;
    this.#namespace = namespace;
    this.execution = execution;
  }

  /** Whether this execution has the whole log, so that it no longer depends on the one before. */
  get isWhole(): boolean {
    return this.lastEventId > 0 && this.#offset >= this.inherited;
  }

  /** Waits for new events if there are none. It comes back empty after some seconds. */
  async read(): Promise<Chunk[]> {
    const page = await fetchPage(this.#service, this.#namespace, this.execution, this.#token);
    this.#token = page.nextPageToken;
    this.isClosed = page.nextPageToken.length === 0;
    return (page.history?.events ?? []).flatMap((event) => {
      this.lastEventId = Number(event.eventId);
      const text = this.#textOf(event);
      if (text === undefined) return [];
      const offset = this.#offset;
      this.#offset += text.length;
      return [{ offset, text, writer: event.markerRecordedEventAttributes ? this.#writer : undefined }];
    });
  }

  #textOf(event: HistoryEvent): string | undefined {
    const {
      workflowExecutionStartedEventAttributes: started,
      workflowExecutionContinuedAsNewEventAttributes: continued,
      workflowTaskCompletedEventAttributes: task,
      workflowTaskFailedEventAttributes: failed,
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskCompletedEventAttributes: completed,
      markerRecordedEventAttributes: marker,
    } = event;
    if (started) {
      const generation = decode<Generation>(started.input?.payloads?.[0]);
      this.previous = started.continuedExecutionRunId || undefined;
      this.inherited = generation?.length ?? 0;
      return generation?.head;
    }
    if (marker?.markerName === 'core_local_activity') return decode(marker.details?.result?.payloads?.[0]);
    if (completed && this.#carries.has(Number(completed.scheduledEventId))) {
      return decode(completed.result?.payloads?.[0]);
    }
    if (scheduled?.activityType?.name === 'carry') this.#carries.add(Number(event.eventId));
    if (continued) this.next = continued.newExecutionRunId ?? undefined;
    if (failed && CODE_FAULTS.includes(failed.cause ?? 0)) this.fault = failed.failure?.message ?? undefined;
    if (task) {
      this.#writer = task.identity ?? undefined;
      this.fault = undefined;
    }
    return undefined;
  }
}

/** The whole log of an execution that has closed. */
export async function readLog(service: WorkflowService, namespace: string, execution: Execution): Promise<string> {
  const history = new History(service, namespace, execution);
  let log = '';
  while (!history.isClosed) for (const { text } of await history.read()) log += text;
  return log;
}

export function decode<Value>(payload: Payload | null | undefined): Value | undefined {
  return payload ? defaultPayloadConverter.fromPayload<Value>(payload) : undefined;
}

function fetchPage(service: WorkflowService, namespace: string, execution: Execution, nextPageToken?: Uint8Array) {
  return service.getWorkflowExecutionHistory({ namespace, execution, nextPageToken, waitNewEvent: true });
}
