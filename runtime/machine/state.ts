import { targetsOfNode } from '../../schemas/manifest/nodes.js';
import type { EventOf, Failure, RequestKind, TakenAnswer } from '../../schemas/run/events.js';
import type { Finding, NodeStatus, Request } from '../../schemas/run/views.js';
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
  readonly parsedUnder: Map<string, Plan>;
  /** Nodes that a migration removed stay here, so that rules and budgets see the whole history. */
  readonly nodes: Map<string, NodeState>;
  /** Pending nodes whose needs are all done, and that wait for no timer. */
  readonly ready: Set<NodeState>;
  /** The ready nodes that the scheduler has not looked at. It removes them itself; to look again is harmless. */
  readonly unexamined: Set<NodeState>;
  /** Pending nodes that wait for a timer. */
  readonly delayed: Set<NodeState>;
  /** Nodes that are still to run and were running in two crashes: one of them may be the cause. */
  readonly suspects: Set<NodeState>;
  readonly failed: Set<NodeState>;
  /** Nodes whose standing yes is bound to files. */
  readonly bound: Set<NodeState>;
  /** Handlers that have started and not reported back, by the seq of their start. */
  readonly executions: Map<number, Execution>;
  /** The voided ones among those. */
  readonly draining: Set<Execution>;
  /** Irreversible executions that were given up on. Their outcome is still recorded if it ever arrives. */
  readonly lost: Map<number, Execution>;
  readonly requests: Map<string, RequestState>;
  readonly open: Set<RequestState>;
  kickbacks: number;
  /** Soonest first. The first is always still pending. */
  readonly timers: Timer[];
  /** Irreversible steps that succeeded after they had been started again. */
  readonly ranTwice: Set<string>;
  /** A person has resolved a step, and nothing has started or ended since. */
  isJustResolved: boolean;
  /** With the `seq` and time of the event that ended it. */
  end?: { status: 'passed' | 'failed' | 'cancelled'; isOver: boolean; failure?: Failure; seq: number; at: string };
}

export type Timer = { readonly due: number } & (
  | { readonly kind: 'deadline' | 'escalation'; readonly request: RequestState }
  | { readonly kind: 'claim'; readonly request: RequestState; readonly seq: number }
  | { readonly kind: 'backoff'; readonly node: NodeState }
  | { readonly kind: 'grace'; readonly execution: Execution }
);

export interface NodeState {
  readonly label: string;
  status: NodeStatus;
  /** How many of its needs are not done. */
  unmet: number;
  round: number;
  /** What belongs to the current round. Voiding replaces it whole. */
  current: RoundState;
  startedRounds: number;
  firstStartSeq?: number;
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
  /** The reply has not reached the handler yet. */
  resuming?: boolean;
  /** The no that waits for someone to pay for it. */
  refusal?: EventOf<'gate-refused'>;
  /** Who authorised each rule to be broken. */
  grants?: Map<string, string>;
  loggedRules?: Set<string>;
  artifacts?: Artifact[];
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
  readonly label: string;
  readonly round: number;
  readonly isCheck: boolean;
  /** For a check, the targets that had run when it started. */
  readonly targets: readonly string[];
  /** What the run was pinned to when it started. */
  readonly plan: Plan;
}

export interface RequestState {
  readonly opened: EventOf<'request-opened'>;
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
  /** The keys of the names of those who have been turned away. */
  turnedAway?: Set<string>;
  claim?: EventOf<'request-claimed'>;
}

export function nodeOf(state: RunState, label: string): NodeState {
  const node = state.nodes.get(label);
  if (!node) throw new Error(`the run has no node "${label}"`);
  return node;
}

export function isDone(node: NodeState): boolean {
  return node.status === 'passed' || node.status === 'skipped';
}

/** Whether the run would move without a person, now or after a timer. */
export function hasWorkLeft({ ready, delayed, executions }: RunState): boolean {
  return ready.size > 0 || delayed.size > 0 || executions.size > 0;
}

/** Whether there is anything of this node to void. */
export function isTouched(node: NodeState): boolean {
  return node.status !== 'pending' || node.current.started || node.current.grants !== undefined;
}

/** Whether a person must say if it took effect before anything more happens to it. */
export function isInDoubt({ status, irreversible, current }: NodeState): boolean {
  return status === 'failed' && irreversible && (current.mayHaveActed === true || current.returned !== undefined);
}

/** The input, or the output of a node if it counts. */
export function readValue(state: RunState, source: string): Json | undefined {
  if (source === 'input') return state.input;
  const node = state.nodes.get(source);
  return node?.status === 'passed' ? node.results.at(-1)?.output : undefined;
}

/** Where a no at this gate may go now, the default first. */
export function targetsOf(state: RunState, label: string): string[] {
  return targetsOfNode(state.plan.graph.get(label)).filter((target) => nodeOf(state, target).status === 'passed');
}
