/*
 * What a store and the workflow say to each other. Stored histories hold all of it, so it may only grow.
 *
 * A run is a chain of workflows, its segments. A write is an update of the last one, with three arguments: an `Append`,
 * the body, and perhaps a new memo. The body and the memo are sealed by the user's codecs, and the workflow never opens
 * them. An update that it accepts is in its history, where stores read the log; one that it rejects leaves no trace.
 *
 * The workflow accepts a write only if the log has the expected length and the lease allows it. Updates need an SDK
 * worker, so a store runs one from its first write; reading needs none. A lease is an activity on a queue that only its
 * holder polls, and is free once its heartbeats stop. Activities also call for an engine, when a run has work and no
 * driver or its timer has fired. Only `work()` polls for those, so a short command takes on nobody else's steps.
 *
 * The exclusive runs of one key share one more workflow, their queue, which is open while it has any. The first segment
 * of a run joins and leaves it by signals, so neither is lost with a process.
 */
export const FORMAT = 2;
export const WORKFLOW_TYPE = 'remandRun';
export const UPDATE_NAME = 'append';
export const QUEUE_TYPE = 'remandQueue';
export const QUEUE_SIGNALS = { join: 'join', leave: 'leave' } as const;
export const QUEUE_QUERY = 'standing';

export interface Lease {
  readonly holder: string;
  /** Of the write that took it. It is also the id of the activity by which the holder shows that it is alive. */
  readonly id: string;
  readonly heartbeatMs: number;
}

/** What the workflow has to see to. */
export interface Needs {
  /** The task queue of the workers that could drive the run, if it needs one. */
  readonly driver?: string;
  readonly due?: number;
  /** Also once it is ending in any other way. */
  readonly isCancelled?: boolean;
  readonly isOver?: boolean;
  /** For an exclusive run. The key is a digest. */
  readonly queue?: { readonly key: string; readonly isWaiting: boolean };
}

/** A run in a queue: its key, and its identity, since its id may be used again. */
export type Member = readonly [key: string, identity: string];

/** The argument of a queue's workflow. */
export interface QueueStart {
  readonly taskQueue: string;
  readonly members: readonly Member[];
}

/** What a queue tells of one run. */
export interface Standing {
  readonly head?: Member;
  readonly hasJoined: boolean;
}

/** Where a run stands after a write. */
export interface Position {
  readonly identity: string;
  /** How many writes it has had, with or without events. */
  readonly writes: number;
  readonly seq: number;
  readonly lease?: Lease;
  readonly needs: Needs;
  /** False until its first whole write, and while it is only a copy of a run of format 1. */
  readonly isIndexed: boolean;
}

/** The values of the search attributes. Times are ISO 8601. */
export interface Listing {
  readonly tags: string[];
  readonly changedAt: string;
  readonly startedAt: string;
  readonly askedAt?: string;
  readonly dueAt?: string;
}

/** The first argument of a segment. The second is the body of the run's first write, if that fits. */
export interface Start {
  readonly format: number;
  readonly taskQueue: string;
  readonly key: string;
  readonly segment: number;
  readonly position: Position;
  /** The store that is about to write. The segment stays open for it. */
  readonly turn?: string;
  readonly isCancelRequested?: boolean;
}

export interface Append {
  readonly id: string;
  readonly from: string;
  /** Absent if the write only gives up a lease. */
  readonly seq?: number;
  readonly events: number;
  /** A large body comes in several updates, and counts once the last has been accepted. */
  readonly piece: number;
  readonly pieces: number;
  /** Absent if the writer does not want the lease. */
  readonly hold?: { readonly heartbeatMs: number };
  readonly needs?: Needs;
  readonly isIndexed?: boolean;
  readonly listing?: Listing;
  readonly isStarved?: boolean;
  /** By the writer's clock, until that has been compared with the server's. */
  readonly sentAt?: number;
}

export interface Receipt {
  readonly position: Position;
  /** By the server's clock. */
  readonly now: number;
  /** The write lost, and was accepted only to give its writer the next turn. */
  readonly isLost?: boolean;
  readonly isCancelRequested?: boolean;
}

/** The type of the failure with which an update is rejected. Its one detail is the server's time. */
export type Rejection = 'conflict' | 'busy' | 'moved' | 'clock';

export interface Activities {
  /** On the queue of a lease's holder, which sends heartbeats for as long as it holds it. */
  hold(key: string): Promise<void>;
  /** On the queue of one version: a worker is to take the run. */
  drive(key: string): Promise<void>;
  /** A timer is due, the run is first in its queue, or Temporal was asked to cancel the run. */
  tick(key: string): Promise<void>;
}

export function advance(position: Position, append: Append): Position {
  const { id, from, hold, events, needs = position.needs, isIndexed = position.isIndexed } = append;
  const isHolder = position.lease?.holder === from;
  const lease = hold ? (position.lease ?? { holder: from, id, ...hold }) : isHolder ? undefined : position.lease;
  return { ...position, writes: position.writes + 1, seq: position.seq + events, lease, needs, isIndexed };
}

/** Whether a request to Temporal to cancel the run is still to be carried out. */
export function awaitsCancel(isRequested: boolean, { isCancelled, isOver }: Needs): boolean {
  return isRequested && !isCancelled && !isOver;
}

export function firstSegmentId(taskQueue: string, key: string): string {
  return `${taskQueue}/run/${key}`;
}

/** It has the identity in it, since it may outlast a run whose id is then used again. */
export function nextSegmentId({ taskQueue, key, position, segment }: Start): string {
  return `${firstSegmentId(taskQueue, key)}/${position.identity}/${segment + 1}`;
}

export function queueId(taskQueue: string, key: string): string {
  return `${taskQueue}/exclusive/${key}`;
}

/** Temporal's task queues. None is the bare name, on which workflows of format 1 have their tasks. */
export const queues = {
  workflows: (taskQueue: string): string => `${taskQueue}/runs`,
  ticks: (taskQueue: string): string => `${taskQueue}/ticks`,
  drivers: (taskQueue: string, version: string): string => `${taskQueue}/drivers/${version}`,
  holder: (taskQueue: string, holder: string): string => `${taskQueue}/holders/${holder}`,
};
