import type { RunEvent } from '../../schemas/run/events.js';
import type { RequestIndex, RunIndex } from '../../schemas/run/listing.js';
import type { RunStatus } from '../../schemas/run/views.js';
import type { RemandError } from '../errors.js';
import type { PrunedRun } from './api.js';

/**
 * Where runs are kept. A store holds logs, leases and an index, and knows no rule of the language: the engine decides
 * every event, and gives the index as a function of the run's state.
 *
 * Each instance belongs to one engine, whose name it holds leases under. The engine sends it at most one read or append
 * for a run at a time. It fails with a `RemandError`: `run-damaged` if the trouble is that of one run, `outcome-unknown`
 * or `store-unavailable` if an append may or may not have happened.
 */
export interface Store {
  readonly limits: StoreLimits;
  /** Absent if the store lets runs expire by itself. */
  readonly pruner?: Pruner;
  /** The clock by which timers are due, in milliseconds since the epoch. */
  now(): number;
  /** An id that no other request has, and from which `findRequests` will find this run. */
  newRequestId(runId: string): string;

  /**
   * Stores all of a write or none of it, durably. Gives false, having stored nothing, if the log is not the one
   * expected or another engine has the lease that the write asks for. A run that has ended still takes appends.
   */
  append(write: Write): Promise<boolean>;
  /**
   * The log after `seq`, with every append that had been acknowledged to anyone. Nothing if there is no such run, and
   * `run-pruned` if it was pruned.
   */
  read(runId: string, seq: number): Promise<LogTail | undefined>;
  /** A manifest as an append brought it, for a run that has been read. Nothing if it is missing. */
  manifest(runId: string, digest: string): Promise<unknown>;
  /**
   * Calls the listener soon after another engine has appended to the run, or its lease has been lost or has come free.
   * It may also call it for nothing. Gives a function that ends the watch. The engine then wants no lease on the run,
   * so one that a failed append brings it after all must come free.
   */
  watch(runId: string, listener: () => void): () => void;

  // The index may lag behind other engines' appends, and may list too much: the engine reads each run that it is given.

  /** Newest first. `after` is the id of a run that exists or was pruned. */
  runs(query: RunQuery): Promise<ListedRun[]>;
  /** Open requests, oldest first. Fewer than `limit` means that there are no more. */
  requests(query: RequestQuery): Promise<RequestAddress[]>;
  /** Up to five requests, open or closed, whose ids start with this. A whole id is found without lag. */
  findRequests(prefix: string): Promise<RequestAddress[]>;
  /** The runs whose `due` has come. A run that is first in its queue and still waiting is due. */
  due(): Promise<string[]>;
  /** As `Engine.changes`: the runs that have had a write with `isListedChange`. */
  changes(cursor?: string): Promise<{ runIds: string[]; cursor: string }>;

  /** Hands runs to a worker until it is stopped. */
  dispatch(worker: Taker): Dispatch;
  /** Called once, when no call is under way. A lease that is still held comes free. */
  close(): Promise<void>;
}

/**
 * Deletes runs. No append is taken for one afterwards, not even a first. It and its requests keep their places in the
 * listings, for `after`, and `findRequests` still finds them. A cursor of `changes` is not disturbed.
 */
export interface Pruner {
  /** Batches of ids, among which is every run that has stopped and has no event at or after this time. */
  candidates(before: number): AsyncIterable<string[]>;
  /** Gives how many it deleted: one whose log has another length by now is left. */
  remove(removals: readonly Removal[]): Promise<number>;
  /** Drops the manifests that no event names, and gives space back. */
  reclaim(): Promise<void>;
  /** In the order in which they were pruned. None ever appears before a position that has been given out. */
  prunedAfter(position: number, limit: number): Promise<{ run: PrunedRun; position: number }[]>;
  /** 0 if no run has been pruned. */
  lastPosition(): Promise<number>;
}

export interface Removal {
  readonly run: PrunedRun;
  readonly length: number;
  readonly requestIds: readonly string[];
}

/** The cursor of `changes` that comes before all others. */
export const START_CURSOR = '0';

/** Whether the store as a whole has failed, so that the same call may succeed later. */
export function isStoreFailure({ code }: RemandError): boolean {
  return code === 'store-unavailable' || code === 'outcome-unknown';
}

/** In bytes of UTF-8 JSON. The engine refuses a value that would not fit, before it is in any event. */
export interface StoreLimits {
  /** Such as `on Temporal`, for messages. Empty if the limits are the language's own. */
  readonly where: string;
  readonly valueBytes: number;
  /** The engine puts no more commands into one write once it has this much. One value may still take it beyond. */
  readonly writeBytes: number;
  readonly logBytes: number;
}

export interface Write {
  readonly runId: string;
  /** The length of the log that the events follow. With 0, the run must not exist. */
  readonly seq: number;
  /** As `read` last gave it. Absent if this engine made the run and has not read it. */
  readonly identity?: string;
  /** Empty if only the lease or the index changes. */
  readonly events: readonly RunEvent[];
  /** Those that the events name, by digest. */
  readonly manifests: ReadonlyMap<string, object>;
  /** `hold` takes the lease if it is free, and keeps it. `release` gives it up if this engine has it. */
  readonly lease: 'hold' | 'release';
  readonly index: RunIndex;
  /** The requests that have opened, closed or changed their audience. All of the run's, if it is not indexed. */
  readonly requests: readonly RequestIndex[];
  /** The run's status or its requests have changed. */
  readonly isListedChange: boolean;
  /** This writer keeps losing to another. If it loses again, the store holds others back for a moment. */
  readonly isStarved: boolean;
}

export interface LogTail {
  /** Differs if the run was removed and made again, or restored: what the engine knew of its log no longer holds. */
  readonly identity: string;
  /** Parsed from JSON and not checked. */
  readonly events: readonly unknown[];
  /** Another engine, which is alive, has the lease. */
  readonly isLeased: boolean;
  /** False for a run that an earlier format left behind. The engine's next write then brings its whole index. */
  readonly isIndexed: boolean;
  /** An operator has asked the store itself to cancel the run. The engine does so before anything else. */
  readonly isCancelRequested?: boolean;
  /** For a run that is waiting in a queue: the first run in that queue, which may be this one. */
  readonly queueHead?: string;
}

export type ListedRun = { readonly id: string } & Pick<RunIndex, 'workflow' | 'fingerprint' | 'status'>;

export interface RunQuery {
  readonly workflow?: string;
  readonly status?: RunStatus;
  /** As in the index. A run that an earlier format left behind may be listed whoever started it. */
  readonly starter?: string;
  readonly after?: string;
  readonly limit: number;
}

export interface RequestAddress {
  readonly id: string;
  readonly runId: string;
}

export interface RequestQuery {
  readonly workflow?: string;
  /** Only requests whose audience is absent or has one of the `keys`, and that do not exclude the `name`. */
  readonly person?: { readonly name: string; readonly keys: readonly string[] };
  /** A request, open or closed, and when it opened. */
  readonly after?: RequestAddress & { readonly openedAt: string };
  readonly limit: number;
}

/** The worker's side of `dispatch`. */
export interface Taker {
  /** The versions that it can drive. More may be added while it works. */
  versions(): readonly Pick<RunIndex, 'workflow' | 'fingerprint'>[];
  /** How many more runs it would take now. */
  room(): number;
  /**
   * For a run of one of its versions that needs a driver and is not leased, oldest first. Resolves when the worker has
   * let go of it: with false if it could not move the run, which is then not worth offering until it has changed.
   */
  drive(runId: string): Promise<boolean>;
  /** For a run of any version that is due, not indexed or to be cancelled, whatever the room. Resolves as `drive` does. */
  tick(runId: string): Promise<boolean>;
  /** The store cannot be reached. It keeps trying. */
  failed(error: RemandError): void;
}

export interface Dispatch {
  /** The worker's room or versions may have changed, or this engine has left work for a driver. */
  wake(): void;
  /** Offers nothing more, and resolves once what was offered has been let go. */
  stop(): Promise<void>;
}

export type { RequestIndex, RunIndex };
