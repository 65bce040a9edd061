import type { Payload } from '@temporalio/common';
import { RemandError } from '../../../errors.js';
import { type Append, FORMAT, type Position, type Receipt, type Start, WORKFLOW_TYPE } from '../protocol.js';
import { plain } from '../sealer.js';
import type { Server } from '../server.js';
import { type Description, HistoryCursor, type HistoryEvent } from './history.js';

/** A write as a history has it. The start of a segment counts as one, though it may have no body. */
export interface StoredWrite {
  readonly id?: string;
  readonly position: Position;
  readonly pieces: readonly Payload[];
}

/** Reads the writes out of the history of one segment, and notes what else has happened to it. */
export class SegmentReader {
  readonly cursor: HistoryCursor;
  start: Start | undefined;
  state: Description['state'] = 'open';
  /** It has started the next segment. */
  hasMoved = false;
  isCancelRequested = false;
  readonly lostLeases = new Set<string>();
  /** The lease that each `hold` activity is for, by the id of the event that scheduled it. */
  readonly #holds = new Map<number, string>();
  /** The updates that have been accepted, and the pieces of each write, until its last one has completed. */
  readonly #updates = new Map<string, Append>();
  readonly #pieces = new Map<string, Payload[]>();

  constructor(server: Server, workflowId: string, executionId: string) {
    this.cursor = new HistoryCursor(server, workflowId, executionId);
  }

  async readTo({ length, state }: Description, take: (writes: StoredWrite[]) => Promise<void>): Promise<void> {
    await this.cursor.readTo(length, async (events) => {
      const writes = events.flatMap((event) => this.#writesIn(event));
      await take(writes);
      // Updates are forgotten only after `take` has succeeded, since the page is read again if it fails.
      const taken = new Set(writes.map(({ id }) => id));
      for (const [updateId, { id }] of this.#updates) {
        if (!taken.has(id)) continue;
        this.#updates.delete(updateId);
        this.#pieces.delete(id);
      }
    });
    this.state = state;
  }

  #writesIn(event: HistoryEvent): StoredWrite[] {
    const {
      workflowExecutionStartedEventAttributes: started,
      workflowExecutionUpdateAcceptedEventAttributes: accepted,
      workflowExecutionUpdateCompletedEventAttributes: completed,
    } = event;
    if (started) return this.#begin(started.input?.payloads ?? []);
    if (accepted)
      this.#accept(accepted.protocolInstanceId ?? '', accepted.acceptedRequest?.input?.args?.payloads ?? []);
    else if (!completed) this.#note(event);
    const append = this.#updates.get(completed?.meta?.updateId ?? '');
    const receipt = plain<Receipt>(completed?.outcome?.success?.payloads?.[0]);
    if (!append || !receipt || receipt.isLost || append.piece + 1 < append.pieces) return [];
    return [{ id: append.id, position: receipt.position, pieces: this.#pieces.get(append.id) ?? [] }];
  }

  #begin([first, ...pieces]: Payload[]): StoredWrite[] {
    const start = plain<Start>(first);
    if (start?.format !== FORMAT) {
      const message = `the Temporal workflow ${this.cursor.workflowId} was written by a newer release of Remand`;
      throw new RemandError('store-newer', message);
    }
    this.start = start;
    this.isCancelRequested = start.isCancelRequested ?? false;
    return [{ position: start.position, pieces }];
  }

  #accept(updateId: string, [first, body]: Payload[]): void {
    const append = plain<Append>(first);
    if (!append || !body) return;
    const pieces = this.#pieces.get(append.id) ?? [];
    pieces[append.piece] = body;
    this.#pieces.set(append.id, pieces);
    this.#updates.set(updateId, append);
  }

  #note(event: HistoryEvent): void {
    const scheduled = event.activityTaskScheduledEventAttributes;
    const ended =
      event.activityTaskTimedOutEventAttributes ??
      event.activityTaskFailedEventAttributes ??
      event.activityTaskCompletedEventAttributes;
    const lease = this.#holds.get(Number(ended?.scheduledEventId));
    if (lease !== undefined) this.lostLeases.add(lease);
    if (scheduled?.activityType?.name === 'hold') this.#holds.set(Number(event.eventId), scheduled.activityId ?? '');
    if (event.childWorkflowExecutionStartedEventAttributes?.workflowType?.name === WORKFLOW_TYPE) this.hasMoved = true;
    if (event.workflowExecutionCancelRequestedEventAttributes) this.isCancelRequested = true;
  }
}
