import type { RawValue } from '@temporalio/common';
import {
  ApplicationFailure,
  allHandlersFinished,
  condition,
  getExternalWorkflowHandle,
  startChild,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import { attributesOf } from '../attributes.js';
import {
  type Append,
  advance,
  awaitsCancel,
  nextSegmentId,
  type Position,
  type Receipt,
  type Rejection,
  type Start,
  WORKFLOW_TYPE,
} from '../protocol.js';
import { Duties } from './duties.js';
import { Membership } from './membership.js';

/** A process that meets a run replays its last segment, so they are short. Temporal allows 51,200 events and 50 MB. */
const MOST_EVENTS = 2500;
const MOST_BYTES = 8 * 1024 * 1024;
/** How long others wait for a starved writer's next try, and for the next piece of a body. */
const TURN_MS = 3000;
const PIECE_MS = 10_000;
/** A writer whose clock seems further off than this is told the time before it may write. */
const CLOCK_MS = 2000;

/**
 * One workflow of a run's chain. When its history is long it starts the next as a child, and stays open until that
 * has closed. So nothing is copied, and retention can take no part of a log before the run is over.
 */
export class Segment {
  readonly #start: Start;
  readonly #duties: Duties;
  #position: Position;
  /** Only this store may write for now. `write` is the one whose pieces it is sending. */
  #turn: { holder: string; until: number; write?: string } | undefined;
  #isCancelRequested: boolean;
  /** Only the first segment has one, since that is open for as long as the run is. */
  #membership: Membership | undefined;
  #hasChanged = false;
  #hasMoved = false;

  constructor(start: Start) {
    this.#start = start;
    this.#position = start.position;
    this.#isCancelRequested = start.isCancelRequested ?? false;
    if (start.turn !== undefined) this.#turn = { holder: start.turn, until: Date.now() + PIECE_MS };
    this.#duties = new Duties(start, (lostLease) => {
      if (this.#position.lease?.id === lostLease) this.#position = { ...this.#position, lease: undefined };
      this.#hasChanged = true;
    });
  }

  requestCancel(): void {
    this.#isCancelRequested = true;
    this.#hasChanged = true;
  }

  validate(append: Append): void {
    const rejection = this.#rejectionOf(append);
    if (rejection) throw ApplicationFailure.nonRetryable(rejection, rejection, Date.now());
  }

  /** It never waits, so the next update of the same task is validated against what this one did. */
  accept(append: Append, memo: RawValue | undefined): Receipt {
    const { id, from, piece, pieces, listing } = append;
    const now = Date.now();
    const isLost = this.#isBehind(append) || undefined;
    if (isLost) this.#turn = { holder: from, until: now + TURN_MS };
    else if (piece + 1 < pieces) this.#turn = { holder: from, until: now + PIECE_MS, write: id };
    else {
      this.#turn = undefined;
      this.#position = advance(this.#position, append);
      if (memo) upsertMemo({ remand: memo });
      if (listing) upsertSearchAttributes(attributesOf(listing));
    }
    this.#hasChanged = true;
    return { position: this.#position, now, isLost, isCancelRequested: this.#isCancelRequested || undefined };
  }

  async run(): Promise<void> {
    for (;;) {
      await condition(allHandlersFinished);
      this.#hasChanged = false;
      const { needs, lease } = this.#position;
      const isOver = needs.isOver && !lease;
      if (needs.queue && this.#start.segment === 0) this.#membership ??= new Membership(this.#start, needs.queue.key);
      if (isOver && this.#membership?.hasLeft === false) {
        // A write may come meanwhile, so the position is looked at again.
        await this.#membership.leave();
        continue;
      }
      const isDone = isOver || isFull();
      const turnMs = (this.#turn?.until ?? 0) - Date.now();
      if (isDone && turnMs <= 0) return isOver ? undefined : this.#handOver();
      this.#duties.follow(this.#position, awaitsCancel(this.#isCancelRequested, needs));
      await (isDone ? condition(() => this.#hasChanged, turnMs) : condition(() => this.#hasChanged));
    }
  }

  #rejectionOf(append: Append): Rejection | undefined {
    const { id, from, piece, hold, isStarved, sentAt } = append;
    const turn = this.#turn;
    if (this.#hasMoved) return 'moved';
    if (sentAt !== undefined && Math.abs(Date.now() - sentAt) > CLOCK_MS) return 'clock';
    if (hold && (this.#position.lease?.holder ?? from) !== from) return 'conflict';
    if (piece > 0 && turn?.write !== id) return 'conflict';
    if (this.#isBehind(append) && !isStarved) return 'conflict';
    return turn && turn.holder !== from && turn.until > Date.now() ? 'busy' : undefined;
  }

  #isBehind({ seq = this.#position.seq }: Append): boolean {
    return seq !== this.#position.seq;
  }

  async #handOver(): Promise<void> {
    this.#hasMoved = true;
    this.#duties.stop();
    const { format, taskQueue, key, segment } = this.#start;
    const [position, isCancelRequested] = [this.#position, this.#isCancelRequested];
    const { memo, typedSearchAttributes } = workflowInfo();
    const workflowId = nextSegmentId(this.#start);
    const next = await startChild<(start: Start) => Promise<void>>(WORKFLOW_TYPE, {
      workflowId,
      args: [{ format, taskQueue, key, segment: segment + 1, position, isCancelRequested }],
      memo,
      typedSearchAttributes,
    });
    upsertSearchAttributes(attributesOf());
    upsertMemo({ remand: null, continuedIn: workflowId });
    condition(() => this.#isCancelRequested)
      .then(() => getExternalWorkflowHandle(workflowId).cancel())
      // It fails if the run is over by then.
      .catch(() => {});
    await next.result().finally(() => this.#membership?.leave());
  }
}

function isFull(): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return historyLength > MOST_EVENTS || historySize > MOST_BYTES || continueAsNewSuggested;
}
