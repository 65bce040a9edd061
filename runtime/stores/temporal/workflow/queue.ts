import type { RawValue } from '@temporalio/common';
import {
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import {
  firstSegmentId,
  type Member,
  QUEUE_QUERY,
  QUEUE_SIGNALS,
  type QueueStart,
  queues,
  type Standing,
} from '../protocol.js';
import { offer } from './duties.js';
import { plain } from './payloads.js';

/** A process that meets a queue replays its history, so that is kept short. */
const MOST_EVENTS = 1000;

/** The exclusive runs of one key, in order. It offers the first to workers, and does nothing for those behind it. */
export function remandQueue(start: RawValue): Promise<void> {
  const { taskQueue, members: first } = plain<QueueStart>(start);
  const members = new Map(first.map((member) => [member.join(), member]));
  const head = (): Member | undefined => members.values().next().value;
  setHandler(defineSignal<[RawValue]>(QUEUE_SIGNALS.join), (given) => {
    const member = plain<Member>(given);
    if (!members.has(member.join())) members.set(member.join(), member);
  });
  setHandler(
    defineSignal<[RawValue]>(QUEUE_SIGNALS.leave),
    (given) => void members.delete(plain<Member>(given).join()),
  );
  setHandler(defineQuery<Standing, [RawValue]>(QUEUE_QUERY), (given) => ({
    head: head(),
    hasJoined: members.has(plain<Member>(given).join()),
  }));

  const wake = async (member: Member): Promise<void> => {
    const [key] = member;
    // The run ignores this signal. It fails if an operator has terminated the run, which then cannot leave by itself.
    const isOpen = await getExternalWorkflowHandle(firstSegmentId(taskQueue, key))
      .signal('turn')
      .then(
        () => true,
        () => false,
      );
    if (isOpen) await offer('tick', queues.ticks(taskQueue), key);
    else if (!CancellationScope.current().consideredCancelled) members.delete(member.join());
  };
  const isFull = (): boolean => workflowInfo().historyLength > MOST_EVENTS;

  // Cancelling a queue would let a second run take its key.
  return CancellationScope.nonCancellable(async () => {
    for (let member = head(); member; member = head()) {
      if (isFull())
        await continueAsNew<(start: QueueStart) => Promise<void>>({ taskQueue, members: [...members.values()] });
      const waking = new CancellationScope();
      waking.run(() => wake(member)).catch(() => {});
      await condition(() => head() !== member || isFull());
      waking.cancel();
    }
  });
}
