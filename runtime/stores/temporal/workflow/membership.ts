import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import { getExternalWorkflowHandle, startChild } from '@temporalio/workflow';
import { type Member, QUEUE_SIGNALS, QUEUE_TYPE, type QueueStart, queueId, type Start } from '../protocol.js';

/** The place of an exclusive run in its queue, which it joins when this is made. */
export class Membership {
  hasLeft = false;
  readonly #queueId: string;
  readonly #member: Member;
  readonly #joined: Promise<void>;

  constructor({ taskQueue, key, position }: Start, queueKey: string) {
    this.#queueId = queueId(taskQueue, queueKey);
    this.#member = [key, position.identity];
    this.#joined = this.#join(taskQueue);
  }

  async leave(): Promise<void> {
    await this.#joined;
    await this.#tell(QUEUE_SIGNALS.leave);
    this.hasLeft = true;
  }

  /** A queue closes when it is empty, and may do so between any two of these calls. */
  async #join(taskQueue: string): Promise<void> {
    do {
      try {
        await startChild<(start: QueueStart) => Promise<void>>(QUEUE_TYPE, {
          workflowId: this.#queueId,
          args: [{ taskQueue, members: [this.#member] }],
          parentClosePolicy: 'ABANDON',
        });
        return;
      } catch (thrown) {
        if (!(thrown instanceof WorkflowExecutionAlreadyStartedError)) throw thrown;
      }
    } while (!(await this.#tell(QUEUE_SIGNALS.join)));
  }

  /** False if the queue is not open. */
  #tell(signal: string): Promise<boolean> {
    return getExternalWorkflowHandle(this.#queueId)
      .signal(signal, this.#member)
      .then(
        () => true,
        () => false,
      );
  }
}
