import type { EventOf, Failure, RequestKind, TakenAnswer } from '../../schemas/run/events.js';
import type { Finding, NodeStatus, Request } from '../../schemas/run/views.js';
import type { Artifact } from '../../schemas/values/artifact.js';
import type { Json } from '../../schemas/values/json.js';
import type { Plan } from './plan.js';

/** All that is known of a run. Only the fold writes to it. */
export interface RunState {
  readonly started: EventOf<'run-started'>;
  plan: Plan;
  seq: number;
  updatedAt: string;
  /** Nodes that a migration removed stay here, so that rules and budgets see the whole history. */
  readonly nodes: Map<string, NodeState>;
  /** Pending nodes whose needs are all done. */
  readonly ready: Set<NodeState>;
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
  end?: { status: 'passed' | 'failed' | 'cancelled'; retryable: boolean; failures: Failure[] };
}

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
  lastStartSeq: number;
  /** It has started as an irreversible step, whatever a later manifest calls it. */
  irreversible: boolean;
  /** Its output each time it passed or was skipped. The last one counts, and only while the status says so. */
  readonly results: { readonly seq: number; readonly output?: Json }[];
  previous?: Json;
  readonly received: Refusal[];
  readonly sent: Refusal[];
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
  reply?: { value?: Json };
  /** The reply has not reached the handler yet. */
  resuming?: boolean;
  /** The no that waits for someone to pay for it. */
  refusal?: EventOf<'gate-refused'>;
  /** Who authorised each rule to be broken. */
  grants?: Map<string, string>;
  loggedRules?: Set<string>;
  artifacts?: Artifact[];
}

export interface Refusal {
  readonly finding: Finding;
  readonly seq: number;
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
  voidedAt?: number;
}

export interface RequestState {
  readonly opened: EventOf<'request-opened'>;
  readonly subject: Json;
  /** The targets that had run when it opened. */
  readonly targets: readonly string[];
  readonly previous?: RequestState;
  state: Exclude<Request['state'], 'claimed'>;
  readonly answers: TakenAnswer[];
  escalated: boolean;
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

/** Whether there is anything of this node to void. */
export function isTouched(node: NodeState): boolean {
  return node.status !== 'pending' || node.current.started || node.current.grants !== undefined;
}

/** The input, or the output of a node if it counts. */
export function readValue(state: RunState, source: string): Json | undefined {
  if (source === 'input') return state.started.input;
  const node = state.nodes.get(source);
  return node?.status === 'passed' ? node.results.at(-1)?.output : undefined;
}

/** Where a no at this gate may go now, the default first. */
export function targetsOf(state: RunState, label: string): string[] {
  const gate = state.plan.graph.get(label);
  return gate.kind === 'step' ? [] : gate.targets.filter((target) => nodeOf(state, target).status === 'passed');
}
