// The engine's public interface, and the words that the code behind it uses:
//
//   store        Keeps logs, leases and an index. It appends only at the expected `seq`.
//   index        Finds a run or a request without its log. It is a function of the state, sent with each append.
//   replica      An engine's copy of one run's log, with the state that it folds to.
//   run queue    Orders all that an engine does with one run, so that nobody sees a state that is not stored.
//   transaction  The commands that make one append. The end of one step and the start of the next share one.
//   session      Drives one run in one engine: it stores outcomes, holds the lease and calls handlers.
//   execution    One call of a handler, known by the `seq` of its start.
//   journal      What one execution stores while it runs, through `once` and `tools`.
//   lease        Says which engine's executions are alive. Whoever takes it over marks the others as interrupted.
//   worker       Takes the runs that the store hands out, because they need a driver or a timer is due.
//
// On SQLite and Postgres, appends that are ready together share a commit.

import type { Duration } from '../../schemas/declaration/duration.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Person } from '../../schemas/manifest/people.js';
import type { Answer } from '../../schemas/run/answers.js';
import type { Background } from '../../schemas/run/background.js';
import type { AnswerTo, Contract, ListedRunOf, RequestOf, ResolutionOf, RunOf } from '../../schemas/run/contract.js';
import type { Failure, RunEvent, Via } from '../../schemas/run/events.js';
import type { Migration, Request, Run, RunStatus } from '../../schemas/run/views.js';
import type { Json } from '../../schemas/values/json.js';
import type { AuditRow } from '../audit/row.js';
import type { RemandError } from '../errors.js';
import type { Workflow } from '../workflow.js';

/**
 * Every call that reads or changes a run fires its due timers first, apart from `audit` and `digests`, which write
 * nothing. A refused call throws `RemandError`.
 */
export interface Engine {
  /**
   * Starts a run and drives it until it pauses or ends. The same id and input again returns that run, and the same id
   * with another input is `run-conflict`.
   */
  start<Input, Outputs>(
    workflow: Workflow<Input, Outputs>,
    input: NoInfer<Input>,
    options?: StartOptions,
  ): Promise<Run<Outputs>>;
  /**
   * The calls for one workflow, with its types. Like `start`, it makes the workflow known to the engine. Test a request's
   * `label` to narrow it, and its `kind` too if that node can also ask for a budget or a hold. `RunOf<Contract>` and
   * `RequestOf<Contract>` name the types, which a run that has `needsMigration` or `incompatible` may not fit.
   */
  of<Types extends Contract>(workflow: Workflow<unknown, unknown, Types>): WorkflowEngine<Types>;
  /** The workflows that it knows. Of several versions of one, this has the last. */
  workflows(): Workflow[];
  /**
   * Records a decision, durably, and returns the run. It drives the run only if the options say so. A reply without
   * `value`, or a yes without `form`, takes the request's `prefill`. One that is given is not merged with it.
   */
  answer(requestId: string, answer: Answer, options?: AnswerOptions): Promise<Run>;
  /** The check that `answer` begins with: refuses a person who may not answer a request, and logs that they tried. */
  admit(requestId: string, person: Person, options?: DoorOptions): Promise<void>;
  /** Hands a named approver's seat on this request to someone who must match its `delegable` when they answer. */
  delegate(requestId: string, delegation: DelegateOptions, options?: DoorOptions): Promise<Request>;
  /** Gives a message to a wait, now or when it starts, and returns the run without driving it. */
  send(runId: string, label: string, value: unknown, options?: SendOptions): Promise<Run>;
  /** Drives a run until it pauses or ends. If another process is driving it, waits for that one. */
  resume(runId: string): Promise<Run>;
  /**
   * Drives whatever becomes ready, fires timers and takes over from dead processes, until the signal or `close`. It takes
   * as many runs at once as `concurrency`, or 100 without that. A run that only waits for a timer does not count.
   */
  work(options?: WorkOptions): Promise<void>;

  get(runId: string): Promise<Run>;
  /** Newest first. */
  runs(filter?: RunFilter): Promise<Run[]>;
  /** Any request, open or closed, by its id or by a start of it (four characters or more) that fits no other. */
  request(requestId: string): Promise<Request>;
  /** Open requests, oldest first. */
  requests(filter?: RequestFilter): Promise<Request[]>;
  /** How many requests the index lists, up to `limit`. It may count one that `within` or `delegable` keeps from a person. */
  countRequests(filter?: Omit<RequestFilter, 'runId' | 'after' | 'brief'>): Promise<number>;
  /** The checks, replies and failures around an open request, and what has come after a closed one. */
  background(requestId: string): Promise<Background>;
  /** The log of a run: all of it, unless the page says otherwise. `after` is a `seq`. */
  events(runId: string, page?: { after?: number | undefined; limit?: number | undefined }): Promise<LoggedEvent[]>;
  /**
   * The log of a run as it grows, until the run ends for good, the signal or `close`. Between its events come the chunks
   * that handlers in this process emit from now on. A reader that is 10,000 chunks behind loses the oldest.
   */
  watch(runId: string, options?: WatchOptions): AsyncIterable<LoggedEvent | Chunk>;
  /** The manifest that a run is pinned to, or an earlier one by the digest in its log. */
  manifest(runId: string, digest?: string): Promise<Manifest>;
  /**
   * A page of the runs whose status or requests changed after `cursor`, each at least once. Without a cursor it
   * lists none and gives the cursor for now. After a restore to a time before the cursor, it lists every run again.
   */
  changes(cursor?: string): Promise<Changes>;
  /** Who was asked what, who answered and who was turned away, newest run first. It reads as fast as it is read. */
  audit(filter?: AuditFilter): AsyncIterable<AuditRow>;
  /** The digest of a run's log after each of its events, taken anew from the store. */
  digests(runId: string): Promise<string[]>;

  /**
   * Reserves a request, as a router does before it hands one to a chat or a ticket. One caller wins, and the others get
   * `request-claimed`. Until `release` or the end of `for` (default `'5m'`), only an answer that has the token as its
   * `claim` is taken. A claim makes nobody an approver.
   */
  claim(requestId: string, options: { by: string; for?: Duration | undefined }): Promise<Claim>;
  release(requestId: string, options: { claim: string }): Promise<void>;

  /**
   * Ends a run for good, also one that has failed and could be retried. It does not drive the run, so one with undos or
   * `finally` steps is `ending` until it is resumed. `abandon` skips those.
   */
  cancel(
    runId: string,
    options?: { by?: string | undefined; note?: string | undefined; abandon?: boolean | undefined },
  ): Promise<Run>;
  /** Goes on from the nodes that threw, timed out or were interrupted, and drives the run. One in doubt is refused. */
  retry(runId: string, options?: { by?: string | undefined; drive?: boolean | undefined }): Promise<Run>;
  /**
   * Says whether an irreversible step that is in doubt took effect. It does not drive the run, and in a cancelled one
   * it only corrects the record. If the step returned a value that does not fit, its failure has that in `returned`.
   */
  resolve(runId: string, label: string, resolution: Resolution, options?: DoorOptions): Promise<Run>;
  /**
   * Moves a run to the last workflow of its name in `workflows`. It does not drive the run. A change that weakens a
   * control is `migration-weakens`, with `details.changes`, unless `allowWeaker` and `by` are given. `dryRun` gives the
   * same result, weaker or not, and changes nothing.
   *
   * A node is also redone if it has lost an option that it is using: the target or `onExhausted: 'ask'` of its no, the
   * `keepIfUnchanged` of its kept yes, or the `suspend` of its pause. A step that becomes irreversible between two
   * attempts is in doubt.
   */
  migrate(
    runId: string,
    options?: { by?: string | undefined; dryRun?: boolean | undefined; allowWeaker?: boolean | undefined },
  ): Promise<Migration>;
  /** Deletes runs that have ended for good. Their ids stay taken: any call that names one is `run-pruned`. */
  prune(options: PruneOptions): Promise<Pruning>;
  /**
   * Lets calls that have begun finish, running handlers for 2 seconds, and irreversible ones to their end. Then it lets
   * go of everything. If a step that had timed out ends later still, a process warning has its outcome.
   */
  close(): Promise<void>;
}

/** What `engine.of` gives. Each call is the engine's own, but refuses a run or a request of another workflow. */
export interface WorkflowEngine<Types extends Contract = Contract> {
  start(input: Types['startInput'], options?: StartOptions): Promise<RunOf<Types>>;
  /** The `id` of a request whose `label` has been tested takes only that node's form and targets. */
  answer<Id extends string>(
    requestId: Id,
    answer: AnswerTo<Types, Id> & { by: string; groups?: readonly string[] | undefined; claim?: string | undefined },
    options?: AnswerOptions,
  ): Promise<RunOf<Types>>;
  delegate(...given: Parameters<Engine['delegate']>): Promise<RequestOf<Types>>;
  send<Label extends keyof Types['messages'] & string>(
    runId: string,
    label: Label,
    value: Types['messages'][Label],
    options?: SendOptions,
  ): Promise<RunOf<Types>>;
  resume(runId: string): Promise<RunOf<Types>>;
  get(runId: string): Promise<RunOf<Types>>;
  runs(filter?: Omit<RunFilter, 'workflow'>): Promise<ListedRunOf<Types>[]>;
  request(requestId: string): Promise<RequestOf<Types>>;
  requests(filter?: Omit<RequestFilter, 'workflow'>): Promise<RequestOf<Types>[]>;
  cancel(...given: Parameters<Engine['cancel']>): Promise<RunOf<Types>>;
  retry(...given: Parameters<Engine['retry']>): Promise<RunOf<Types>>;
  resolve<Label extends keyof Types['resolutions'] & string>(
    runId: string,
    label: Label,
    resolution: ResolutionOf<Types['resolutions'][Label]> & { by: string },
    options?: DoorOptions,
  ): Promise<RunOf<Types>>;
}

/** What every engine takes. */
export interface EngineOptions {
  /**
   * The default exports of handlers files, with one set of handlers for each version. The `workflow` export of a
   * generated module has none, and is enough to start and answer.
   */
  workflows: readonly Workflow[];
  /**
   * What handlers get as `services`: an object, or a function of the run. If the function throws, the attempt fails,
   * and an irreversible step is not in doubt.
   */
  services?: object | undefined;
  /** The most handlers that run at once. */
  concurrency?: number | undefined;
  /** Called for each event that this engine writes, once it is stored. */
  onEvent?: ((event: LoggedEvent) => unknown) | undefined;
  /** Called for each chunk that a handler emits in this engine, whatever its run. */
  onChunk?: ((chunk: Chunk) => unknown) | undefined;
}

export type LoggedEvent = RunEvent & { runId: string };

/** What a handler passed to `emit`. */
export interface Chunk {
  type: 'chunk';
  runId: string;
  label: string;
  item?: string;
  round: number;
  attempt: number;
  chunk: Json;
}

export interface WatchOptions {
  /** The `seq` of the last event that the caller has. Default: 0. */
  after?: number | undefined;
  signal?: AbortSignal | undefined;
}

export interface StartOptions extends DoorOptions {
  id?: string | undefined;
  by?: string | undefined;
  /** `false` leaves the driving to a worker. */
  drive?: boolean | undefined;
}

/** These are apart from the answer, so that nothing in a body that a host passes on can set them. */
export interface DoorOptions {
  /**
   * The way in, which the log of an answer records. Default: `library`. With `token` or `host` the caller is remote, and
   * may neither give an `artifact()` nor repeat another person's start.
   */
  via?: Via | undefined;
}

export interface AnswerOptions extends DoorOptions {
  /** Goes on as `resume` does, with one write for the answer and the work that it frees. */
  drive?: boolean | undefined;
}

export interface DelegateOptions {
  by: string;
  /** The approver whose seat it is, or whoever holds it now. Default: `by`. */
  from?: string | undefined;
  /** Naming the seat's own approver takes it back. */
  to: string;
}

export interface SendOptions extends DoorOptions {
  /** Sending the same id again does nothing. */
  id?: string | undefined;
  /** Required if the wait has a `key`. */
  key?: string | number | undefined;
  by?: string | undefined;
}

export interface WorkOptions {
  signal?: AbortSignal | undefined;
  /** Told of a run that cannot be driven, or a store that cannot be written. Default: a process warning. */
  onError?: ((error: RemandError) => void) | undefined;
}

export const PAGE_SIZE = 100;

export interface Page {
  /** Default: 100. */
  limit?: number | undefined;
  /** The id of the last item of the page before. */
  after?: string | undefined;
}

export interface RunFilter extends Page {
  workflow?: string | undefined;
  status?: RunStatus | undefined;
  startedBy?: string | undefined;
}

export interface RequestFilter extends Page {
  /** Only what still waits for this person. */
  for?: string | undefined;
  /** The groups of that person. */
  groups?: readonly string[] | undefined;
  runId?: string | undefined;
  workflow?: string | undefined;
  /** Leaves out `previousSubject` and all but the last of `notes`. */
  brief?: boolean | undefined;
}

export interface AuditFilter {
  workflow?: string | undefined;
  /** A date, or a day or a time in ISO 8601. Days are in UTC. */
  since?: Date | string | undefined;
  /** A day is included whole, and a time is the first that is left out. */
  until?: Date | string | undefined;
  /** Only what this person did. */
  by?: string | undefined;
}

export interface Resolution {
  by: string;
  /** `true` passes the step with `output`, and `false` lets it run again. */
  done: boolean;
  output?: unknown;
  /** For a step in a scope, the key of its item. */
  item?: string | number | undefined;
}

export interface Changes {
  runIds: string[];
  /** A page of the runs that were pruned after the cursor. Absent if there are none. */
  pruned?: PrunedRun[];
  cursor: string;
}

export interface PruneOptions {
  /** A date, or a time in ISO 8601. A run in whose log anything has been written since then is left. */
  endedBefore: Date | string;
  /** Counts, and deletes nothing. */
  dryRun?: boolean | undefined;
  /** Called after each batch, with the count so far. */
  onProgress?: ((progress: { pruned: number }) => void) | undefined;
}

export interface Pruning {
  pruned: number;
  /** Runs that stopped long enough ago, but may not be deleted. With `running`, a handler has not reported back. */
  kept: { id: string; reason: 'retryable' | 'in-doubt' | 'running' | 'unreadable' }[];
}

/** All that is known of a run once it has been pruned. */
export interface PrunedRun {
  id: string;
  workflow: string;
  status: RunStatus;
  failure?: Pick<Failure, 'code' | 'label'>;
  /** The time and `seq` of the event that ended it. */
  endedAt: string;
  seq: number;
}

export interface Claim {
  token: string;
  expiresAt: string;
}

export type { Migration };
