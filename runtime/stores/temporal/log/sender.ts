import { setTimeout as sleep } from 'node:timers/promises';
import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
} from '@temporalio/client';
import { ApplicationFailure, type Payload, RawValue, TypedSearchAttributes } from '@temporalio/common';
import { randomId } from '../../../engine/ids.js';
import { RemandError } from '../../../errors.js';
import { attributesOf } from '../attributes.js';
import {
  type Append,
  advance,
  FORMAT,
  firstSegmentId,
  type Listing,
  nextSegmentId,
  type Position,
  queues,
  type Receipt,
  type Start,
  UPDATE_NAME,
  WORKFLOW_TYPE,
} from '../protocol.js';
import { CALL_MS, type Server, STATUS, statusOf } from '../server.js';
import type { Workers } from '../worker/workers.js';
import { Clock } from './clock.js';
import { type Body, sealBody } from './content.js';
import type { RunLog } from './run-log.js';

export interface Outgoing {
  readonly terms: Omit<Append, 'id' | 'from' | 'piece' | 'pieces' | 'sentAt'>;
  readonly body: Body;
  readonly memo?: object;
}

interface Sealed {
  readonly append: Append;
  /** A copy, which the caller can no longer change. */
  readonly body: Body;
  readonly pieces: readonly Payload[];
  readonly memo?: RawValue;
}

/**
 * Worth another try: the run has too many updates in flight, or the task that had this one failed, as it does if some
 * event arrives while the workflow is closing.
 */
const TRANSIENT: readonly (number | undefined)[] = [STATUS.exhausted, STATUS.aborted, STATUS.precondition];
const RETRY_MS = 50;
const MOST_RETRY_MS = 1000;

/** Gets a write into the last segment of a run, starting one where there is none or the last has closed. */
export class Sender {
  readonly clock = new Clock();
  readonly #server: Server;
  readonly #workers: Workers;

  constructor(server: Server, workers: Workers) {
    this.#server = server;
    this.#workers = workers;
  }

  /** Says whether the write was stored. `identity` is for a run that has no segment yet. */
  async send(log: RunLog, outgoing: Outgoing, identity = randomId()): Promise<boolean> {
    const sealed = await this.#seal(outgoing);
    const sending = { id: sealed.append.id, isStored: false };
    log.sending = sending;
    try {
      if (!log.segment && (await this.#startRun(log, sealed, identity))) return true;
      if (sealed.append.seq === 0 && log.position?.writes && log.content) return false;
      await this.#workers.ready();
      for (let piece = 0; piece < sealed.pieces.length; piece++) {
        const receipt = await this.#sendPiece(log, sealed, piece);
        if (!receipt || receipt.isLost) return sending.isStored;
        if (piece + 1 === sealed.pieces.length) await log.wrote(receipt, sealed.body);
      }
      return true;
    } catch (cause) {
      const status = statusOf(cause);
      if (status !== STATUS.deadline && status !== STATUS.unavailable) throw cause;
      throw unsure(outgoing.body.runId ?? log.stored.runId, '', cause);
    }
  }

  async #seal({ terms, body, memo }: Outgoing): Promise<Sealed> {
    const { sealer, identity } = this.#server;
    const text = JSON.stringify(body);
    const [pieces, [summary]] = await Promise.all([sealBody(sealer, text), memo ? sealer.seal([memo]) : []]);
    const append = { ...terms, id: randomId(), from: identity, piece: 0, pieces: pieces.length };
    return { append, body: JSON.parse(text), pieces, memo: summary && RawValue.fromPayload(summary) };
  }

  /** Says whether the write went with the start, which needs no worker. */
  async #startRun(log: RunLog, { append, body, pieces, memo }: Sealed, identity: string): Promise<boolean> {
    const { taskQueue } = this.#server;
    const empty: Position = { identity, writes: 0, seq: 0, needs: {}, isIndexed: false };
    const isWhole = pieces.length === 1;
    const position = isWhole ? advance(empty, append) : empty;
    const start = { format: FORMAT, taskQueue, key: log.key, segment: 0, position };
    const first = isWhole ? { pieces, memo, listing: append.listing } : {};
    const executionId = await this.#start(firstSegmentId(taskQueue, log.key), start, first);
    if (executionId === undefined) await log.sync();
    else await log.began(executionId, position, isWhole ? body : undefined);
    return isWhole && executionId !== undefined;
  }

  /** Gives nothing if the write has lost. */
  async #sendPiece(log: RunLog, sealed: Sealed, piece: number): Promise<Receipt | undefined> {
    const { identity } = log;
    const began = Date.now();
    for (let tries = 0; Date.now() < began + CALL_MS; tries++) {
      const { segment, position, damage, sending } = log;
      if (sending?.isStored || log.identity !== identity || !segment || !position) return undefined;
      if (damage) throw damage;
      if (segment.start && segment.state === 'completed') {
        if ((sealed.append.seq ?? position.seq) !== position.seq) return undefined;
        const turn = this.#server.identity;
        const start = { ...segment.start, segment: segment.start.segment + 1, position, turn };
        await this.#start(nextSegmentId(segment.start), start, {});
        await log.sync();
        continue;
      }
      const answer = await this.#update(segment.cursor, sealed, piece, began);
      if (typeof answer !== 'string') return answer;
      if (answer === 'conflict') return undefined;
      if (answer !== 'clock') await sleep(Math.random() * Math.min(RETRY_MS * (tries + 1), MOST_RETRY_MS));
      if (answer === 'moved') await log.sync();
    }
    const where = log.segment?.cursor.workflowId;
    throw unsure(log.stored.runId, `; its workflow, ${where}, is too busy or its tasks are failing`);
  }

  /** Gives a receipt, or a `Rejection`. The receipt may be that of any try since `began`. */
  async #update(
    { workflowId, executionId }: { workflowId: string; executionId: string },
    { append, pieces, memo }: Sealed,
    piece: number,
    began: number,
  ): Promise<Receipt | string> {
    const { clock } = this;
    const handle = this.#server.client.workflow.getHandle(workflowId, executionId);
    // A write that was decided by a wrong clock must not be stored. A new run's first write has no deadline to judge.
    const sentAt = clock.isChecked || !append.seq ? undefined : clock.now();
    const body = RawValue.fromPayload(pieces[piece] ?? {});
    const args: [Append, ...RawValue[]] = [{ ...append, piece, sentAt }, body, ...(memo ? [memo] : [])];
    // Temporal answers a repeated update id with the first result, so a call can be repeated.
    const updateId = `${append.id}.${piece}`;
    try {
      const receipt = await this.#server.call(() =>
        handle.executeUpdate<Receipt, typeof args>(UPDATE_NAME, { args, updateId }),
      );
      clock.check(began, receipt.now);
      return receipt;
    } catch (thrown) {
      const cause = thrown instanceof Error ? thrown.cause : undefined;
      if (cause instanceof WorkflowNotFoundError) return 'moved';
      if (cause instanceof WorkflowUpdateFailedError && cause.cause instanceof ApplicationFailure) {
        const { type, details } = cause.cause;
        if (typeof details?.[0] !== 'number') throw thrown;
        return clock.check(began, details[0]) ? (type ?? '') : 'conflict';
      }
      if (TRANSIENT.includes(statusOf(thrown))) return 'busy';
      throw thrown;
    }
  }

  /** Gives the id of the execution, or nothing if that workflow id is taken. */
  async #start(
    workflowId: string,
    start: Start,
    { pieces = [], memo, listing }: { pieces?: readonly Payload[]; memo?: RawValue; listing?: Listing },
  ): Promise<string | undefined> {
    const { client, taskQueue } = this.#server;
    try {
      const { firstExecutionRunId } = await this.#server.call(() =>
        client.workflow.start(WORKFLOW_TYPE, {
          workflowId,
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
          taskQueue: queues.workflows(taskQueue),
          args: [start, ...pieces.map((piece) => RawValue.fromPayload(piece))],
          memo: memo && { remand: memo },
          typedSearchAttributes: new TypedSearchAttributes().updateCopy(attributesOf(listing)),
        }),
      );
      return firstExecutionRunId;
    } catch (thrown) {
      if (thrown instanceof Error && thrown.cause instanceof WorkflowExecutionAlreadyStartedError) return undefined;
      throw thrown;
    }
  }
}

function unsure(runId: string, why: string, cause?: unknown): RemandError {
  const message = `Temporal did not say whether run ${runId} took that: it may do so yet, and it is safe to repeat${why}`;
  return new RemandError('outcome-unknown', message, {}, { cause });
}
