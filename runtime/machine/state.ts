import type { Ending } from '../../schemas/manifest/manifest.js';
import type {
  Decline,
  Delegation,
  EventOf,
  Failure,
  RequestKind,
  TakenAnswer,
  UndoReason,
} from '../../schemas/run/events.js';
import type { CallResult, Finding, NodeStatus, Request } from '../../schemas/run/views.js';
import type { Artifact } from '../../schemas/values/artifact.js';
import type { Json } from '../../schemas/values/json.js';
import type { Plan } from './plan.js';

/** How long a new round waits for a voided step that ignores its abort signal. */
export const GRACE_MS = 5000;

/** All that is known of a run. Only the fold writes to it, but for `unexamined`. */
export interface RunState {
  readonly started: EventOf<'run-started'>;
  plan: Plan;
  seq: number;
  updatedAt: string;
  input?: Json;
  /** The last event that stored or restated a value. */
  valueSeq: number;
  /** Steps that began under an earlier manifest and passed under this one, so that its schemas never saw their output. */
  readonly parsedUnder: Map<NodeState, Plan>;
  /** By id. Nodes that a migration removed stay here, and so do those of items that have left their list. */
  readonly nodes: Map<string, NodeState>;
  /** By the label of their node. */
  readonly scopes: Map<string, ScopeState>;
  /** By label, over all rounds and items. */
  readonly starts: Map<string, { rounds: number; readonly firstSeq: number }>;
  /** The ready nodes that are in no scope. */
  readonly ready: Set<NodeState>;
  /** How many nodes are ready, in scopes too. */
  readyCount: number;
  /** The ready nodes that the scheduler has not looked at. It removes them itself; to look again is harmless. */
  readonly unexamined: Set<NodeState>;
  /** Pending nodes that wait for a timer. */
  readonly delayed: Set<NodeState>;
  /** Nodes that are still to run and were running in two crashes: one of them may be the cause. */
  readonly suspects: Set<NodeState>;
  readonly failed: Set<NodeState>;
  /** Waits that are under way. */
  readonly waits: Set<NodeState>;
  /** Open calls that may have nothing left to do. Whoever ends calls removes them; to look again is harmless. */
  readonly finishingCalls: Set<ItemState>;
  /** By label and key. */
  readonly mailboxes: Map<string, Mailbox>;
  /** The messages that came with an id, by label and id. */
  readonly messageIds: Map<string, EventOf<'message-received'>>;
  /** The undos that are owed and have not passed. */
  readonly undos: Set<NodeState>;
  /** How many nodes are unsettled. */
  unsettledCount: number;
  /** Nodes outside any scope whose standing yes is bound to files. */
  readonly bound: Set<NodeState>;
  /** Handlers that have started and not reported back, by the seq of their start. */
  readonly executions: Map<number, Execution>;
  /** Those among them whose round was voided or stopped. */
  readonly draining: Set<Execution>;
  /** Irreversible executions that were given up on. Their outcome is still recorded if it ever arrives. */
  readonly lost: Map<number, Execution>;
  readonly requests: Map<string, RequestState>;
  readonly open: Set<RequestState>;
  kickbacks: number;
  /** Soonest first. The first is always still pending. */
  readonly timers: Timer[];
  /** Irreversible steps that succeeded after they had been started again. */
  readonly ranTwice: Set<NodeState>;
  /** A person has resolved a step, and nothing has started or ended since. */
  isJustResolved: boolean;
  /** It is exclusive, and its turn has not come. */
  isQueued: boolean;
  /** It is ending for good, and has undos or `finally` steps to run first. */
  ending?: EndingState;
  /** It has stopped. If it is not over, it can be retried, and may be ending as well. */
  end?: RunOutcome & { readonly isOver: boolean; readonly seq: number; readonly at: string };
}

/** How a run ends. */
export interface RunOutcome {
  readonly status: Ending;
  readonly failure?: Failure;
  readonly declined?: Decline;
  /** Who cancelled it, and why. */
  readonly by?: string;
  readonly note?: string;
}

interface EndingState {
  readonly outcome: RunOutcome;
  /** The executions that must end before anything is undone. */
  readonly awaited: Set<number>;
  /** The `finally` step whose turn it is. */
  next?: NodeState;
}

export type Timer = { readonly due: number } & (
  | { readonly kind: 'deadline' | 'escalation' | 'reminder'; readonly request: RequestState }
  | { readonly kind: 'claim'; readonly request: RequestState; readonly seq: number }
  | { readonly kind: 'backoff'; readonly node: NodeState }
  | { readonly kind: 'wait'; readonly node: NodeState; readonly seq: number }
  | { readonly kind: 'grace'; readonly execution: Execution }
);

export interface ScopeState {
  readonly node: NodeState;
  /** Every item that it has ever had, by key. */
  readonly items: Map<string, ItemState>;
  /** Those of its latest list, in order. */
  listed: ItemState[];
  /** How many of its items' nodes keep it from passing. */
  unfinished: number;
  /** How many of their handlers are running. */
  running: number;
  /** When it last passed, the nodes of its items whose yes was bound to files. */
  bound: NodeState[];
  /** Its ready nodes. Those that carry an item on go before those that begin one. */
  readonly continuing: Set<NodeState>;
  readonly beginning: Set<NodeState>;
  /** Set if it is a tool. Its list is then the calls that stand: its facts, and those of its caller's round. */
  tool: ToolState | undefined;
}

export interface ToolState {
  caller: NodeState;
  /** How many of its `maxCalls` have been used. */
  spent: number;
  readonly open: Set<ItemState>;
  /** Oldest first. They come first in the list. */
  readonly facts: ItemState[];
  /** Its irreversible steps that are in doubt. */
  readonly doubts: Set<NodeState>;
  /** Its calls start nothing, because of a doubt or because its caller has failed. */
  isHalted: boolean;
}

/** What a key names in one round of a step that has tools. */
export interface CallState {
  readonly made: EventOf<'call-started' | 'call-skipped'>;
  /** Absent if nothing was started for it. */
  readonly item?: ItemState;
  /** Its place in the tool's list. */
  readonly position: number;
  ended?: { readonly seq: number; result: CallResult };
}

export interface ItemState {
  readonly key: string;
  readonly scope: ScopeState;
  value: Json;
  isListed: boolean;
  declined?: Decline;
  /** How many of its nodes are unfinished. */
  unfinished: number;
  call?: CallState;
  /** Set for a fact: by id, the nodes upstream of its tool as they stood when its round was voided. */
  outside?: ReadonlyMap<string, NodeState>;
}

export interface Mailbox {
  readonly waiting: Set<NodeState>;
  /** By the seq of their arrival, oldest first. */
  readonly unused: Map<number, { readonly label: string; value?: Json }>;
}

/** A node, or in a scope one item of it. An undo is one too, so that it is tried and retried as a step is. */
export interface NodeState {
  readonly id: string;
  readonly label: string;
  readonly item: string | undefined;
  /** A tool is never scheduled: only the nodes inside it are. */
  role: 'work' | 'finally' | 'undo' | 'tool' | 'removed';
  within: ItemState | undefined;
  status: NodeStatus;
  /** How many of its needs are not done. */
  unmet: number;
  /** Since when it has been ready: it is pending, and waits for nothing but the scheduler. */
  readyAt: string | undefined;
  /** A round of it that no longer counts is still running, is owed an undo, or is in doubt. */
  isUnsettled: boolean;
  /** One if it is unsettled, and one for each node straight after it that has any. It does not start until there is none. */
  blockers: number;
  /** How many of its executions are draining. */
  draining: number;
  /** The item that it keeps from finishing. */
  holds: ItemState | undefined;
  /** The tools that it may call. */
  tools: readonly ScopeState[];
  /** The mailbox at which it waits. */
  mailbox: Mailbox | undefined;
  /** The undo that it is owed. */
  undo: NodeState | undefined;
  /** For an undo, what it undoes. */
  readonly undoes: UndoneRound | undefined;
  /** The last kickback or migration that voided it. */
  voidedSeq: number;
  round: number;
  /** What belongs to the current round. Voiding replaces it whole. */
  current: RoundState;
  /** The start of the last execution that passed, which had seen every note before it. */
  passedStartSeq: number;
  /** It has started as an irreversible step, whatever a later manifest calls it. */
  irreversible: boolean;
  /** Its output each time it passed or was skipped. The last one counts, and only while the status says so. */
  readonly results: { readonly seq: number; readonly output?: Json }[];
  previous?: Json;
  readonly received: FindingState[];
  readonly sent: FindingState[];
  kickbacksReceived: number;
  kickbacksSent: number;
  readonly lastRequests: Partial<Record<RequestKind, RequestState>>;
  /** The request of its latest decision, if that was a full yes. */
  lastYes?: RequestState;
}

export interface UndoneRound {
  readonly node: NodeState;
  readonly reason: UndoReason;
  /** Absent if the round did not pass. */
  readonly output?: Json;
  /** The seq of its last start, and the item that it had then. */
  readonly startSeq: number;
  readonly itemValue?: Json;
}

export interface RoundState {
  started: boolean;
  attempt: number;
  /** Attempts that have failed, counted against `retries`. */
  failedAttempts: number;
  retryAt?: number;
  execution?: number;
  /** The start of its latest attempt, not counting those that only carry on after a pause or an interruption. */
  admittedSeq?: number;
  /** It was interrupted, so its next start carries on what the rules have already let begin. */
  continues?: boolean;
  failure?: Failure;
  /** Processes that have died under it since it last reported back. */
  crashes: number;
  /** Its last attempt failed after the handler was called, and did not say that nothing happened. */
  mayHaveActed?: boolean;
  /** An attempt took effect, but gave no output that counts. */
  returned?: Failure['returned'];
  /** What a person said of its last attempt. */
  resolution?: { by: string; done: boolean };
  readonly replies: Reply[];
  /** The last of the replies answers its latest question. */
  isReplied?: boolean;
  /** Its handler is to be called again, because a reply has come or a call has ended. */
  resuming?: boolean;
  /** It has paused for its calls, and not for a reply. */
  isLetGo?: boolean;
  /** By key. Only ever added to. */
  onces?: Map<string, EventOf<'once-stored'>>;
  /** By tool and key. Only ever added to. */
  calls?: Map<string, CallState>;
  /** How many of those spent nothing, being exhausted or repeated. */
  unspentCalls?: number;
  /** The seq at which one of its calls last ended. */
  callEndedSeq?: number;
  /** The no that waits for someone to pay for it. */
  refusal?: EventOf<'gate-refused'>;
  /** Who authorised each rule to be broken. */
  grants?: Map<string, string>;
  loggedRules?: Set<string>;
  artifacts?: Artifact[];
  wait?: EventOf<'wait-started'>;
  /** Its undo has been owed, or a fact rests on this round. It is never owed again. */
  isUndone?: boolean;
}

export interface Reply {
  readonly detail?: Json;
  readonly value?: Json;
  readonly by: string;
}

export interface FindingState {
  readonly finding: Finding;
  readonly seq: number;
  readonly isLate: boolean;
  /** Its gate has not decided again since. */
  open: boolean;
}

export interface Execution {
  readonly seq: number;
  readonly node: NodeState;
  /** The scope whose `concurrency` it counts against. */
  readonly scope: ScopeState | undefined;
  readonly round: number;
  readonly isCheck: boolean;
  /** For a check, the targets that had run when it started. */
  readonly targets: readonly string[];
  /** What the run was pinned to when it started. */
  readonly plan: Plan;
}

export interface RequestState {
  readonly opened: EventOf<'request-opened'>;
  readonly node: NodeState;
  readonly subject: Json;
  /** The targets that had run when it opened. */
  readonly targets: readonly string[];
  readonly previous?: RequestState;
  state: Exclude<Request['state'], 'claimed'>;
  readonly answers: TakenAnswer[];
  /** Of the form or value that was taken, before it was parsed. A request takes at most one. */
  givenDigest?: string;
  /** Why it was superseded. */
  reason?: string;
  escalated: boolean;
  readonly prefill?: Json;
  /** By the key of the approver whose seat it is. */
  delegations?: Map<string, Delegation>;
  remindedAt?: string;
  /** When its next reminder is due. */
  remindAt?: number;
  /** The keys of the names of those who have been turned away. */
  turnedAway?: Set<string>;
  claim?: EventOf<'request-claimed'>;
}
