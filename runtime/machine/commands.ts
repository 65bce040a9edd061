import type { Person } from '../../schemas/manifest/people.js';
import type { EventOf, FilledValue, RunEvent, UndoReason, Via } from '../../schemas/run/events.js';
import type { Call, Finding, RunEnding } from '../../schemas/run/views.js';
import type { Artifact } from '../../schemas/values/artifact.js';
import type { Json } from '../../schemas/values/json.js';
import type { RemandError } from '../errors.js';
import type { Plan } from './plan.js';
import type { NodeState, Reply, RoundState } from './state.js';

/** What the machine may not find out for itself. */
export interface TransitionContext {
  /** Milliseconds since the epoch. */
  readonly now: number;
  /** The same, as events have it. It is given only to save making it for each event. */
  readonly at?: string;
  /** Gives the id of each request that opens. */
  readonly nextId: () => string;
  /** Only an engine with the run's own code drives it. Without this, decisions are recorded and nothing new begins. */
  readonly drive?: Drive;
}

export interface Drive {
  /** How many handlers may start. */
  readonly slots: number;
  /** How many of them may be suspects. Default: any number. */
  readonly suspectSlots?: number;
  /** By the id of a node, what has just been found of the files that a `verify` effect named. */
  readonly verified?: ReadonlyMap<string, readonly FileCheck[]>;
}

export interface Start {
  readonly runId: string;
  readonly plan: Plan;
  readonly input?: Json;
  readonly inputDigest?: string;
  readonly trace?: EventOf<'run-started'>['trace'];
  readonly by?: string;
}

export type Command =
  | { readonly type: 'tick' }
  /** Whoever ran the unfinished handlers is gone, apart from those that are `alive`. */
  | { readonly type: 'recover'; readonly alive?: ReadonlySet<number> }
  | { readonly type: 'settle'; readonly execution: number; readonly outcome: Outcome }
  | { readonly type: 'once'; readonly execution: number; readonly key: string; readonly value?: Json }
  | {
      readonly type: 'call';
      readonly execution: number;
      readonly tool: string;
      readonly key: string;
      readonly givenDigest: string;
      /** The input as it was parsed, or why it does not fit. */
      readonly parsed: { readonly input: Json } | { readonly problem: string };
      /** The handler had been told that this tool is exhausted. */
      readonly wasTold?: boolean;
    }
  /** Refuses, and logs, a person who may not answer. For anyone else it does nothing. */
  | { readonly type: 'admit'; readonly requestId: string; readonly person: Answerer }
  | { readonly type: 'answer'; readonly requestId: string; readonly answer: ParsedAnswer }
  | {
      readonly type: 'claim';
      readonly requestId: string;
      readonly by: string;
      readonly tokenDigest: string;
      readonly forMs: number;
    }
  | {
      readonly type: 'delegate';
      readonly requestId: string;
      readonly by: string;
      readonly from: string;
      readonly to: string;
      readonly via?: Via;
    }
  | { readonly type: 'release'; readonly requestId: string; readonly tokenDigest: string }
  | {
      readonly type: 'send';
      readonly label: string;
      readonly value?: Json;
      readonly id?: string;
      readonly key?: string;
      readonly by?: string;
    }
  /** The store says that this exclusive run is the first in its queue. */
  | { readonly type: 'dequeue' }
  | { readonly type: 'cancel'; readonly by?: string; readonly note?: string; readonly abandon?: boolean }
  | {
      readonly type: 'retry';
      readonly by?: string;
      /** By the id of their nodes, what irreversible steps returned that did not fit then and does now. */
      readonly outputs?: ReadonlyMap<string, Json | undefined>;
    }
  | {
      readonly type: 'resolve';
      readonly label: string;
      readonly item?: string;
      readonly by: string;
      readonly done: boolean;
      readonly output?: Json;
    }
  | { readonly type: 'update'; readonly plan: Plan; readonly filled: readonly FilledValue[]; readonly valueSeq: number }
  | {
      readonly type: 'migrate';
      readonly plan: Plan;
      /** Why a stored value no longer fits, by `valueId`. */
      readonly incompatible: ReadonlyMap<string, string>;
      readonly filled: readonly FilledValue[];
      readonly by?: string;
      readonly allowWeaker?: boolean;
    };

export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

/** How a handler ended. Values have been parsed by their schemas. */
export type Outcome =
  /** With `hasOpenCalls`, it had made a call that it had no result of, and which the log may not have. */
  | { readonly kind: 'passed'; readonly output?: Json; readonly note?: string; readonly hasOpenCalls?: true }
  | { readonly kind: 'refused'; readonly note: string; readonly target?: string; readonly items?: readonly string[] }
  | { readonly kind: 'suspended'; readonly detail?: Json; readonly prefill?: Json }
  /** All its calls were waiting when the log had this length. */
  | { readonly kind: 'let-go'; readonly seen: number }
  | ({ readonly kind: 'failed' } & Failed)
  | { readonly kind: 'interrupted'; readonly crashed?: true };

export interface Failed
  extends Readonly<Pick<EventOf<'node-failed'>, 'code' | 'message' | 'causes' | 'stack' | 'noEffect' | 'returned'>> {
  /** The handler's own word on its retries: none, or the milliseconds to wait. */
  readonly retry?: false | number;
}

export interface Answerer extends Person {
  /** Default: `library`. */
  readonly via?: Via;
}

/** An answer whose shape, form and value have been parsed. */
export interface ParsedAnswer extends Answerer {
  readonly approved?: boolean;
  readonly note?: string;
  readonly target?: string;
  readonly items?: readonly string[];
  readonly form?: Json;
  readonly value?: Json;
  /** The digest of the form or the value before it was parsed, which may give another result each time. */
  readonly givenDigest?: string;
  /** The digest of the claim token that came with it. */
  readonly tokenDigest?: string;
  /** For a yes, what was found of the request's files. */
  readonly files?: readonly FileCheck[];
}

export interface FileCheck {
  readonly artifact: Artifact;
  /** The digest of the file now, or null if it cannot be read. */
  readonly sha256: string | null;
  /** It cannot be read because nothing is at its path. */
  readonly isMissing?: boolean;
}

export type Effect = StartExecution | Verification;

/** Run a handler, then send `settle`. Abort it when `isWanted` says so. */
export interface StartExecution {
  readonly type: 'execute';
  /** The seq of its start. */
  readonly execution: number;
  readonly plan: Plan;
  /** It goes on changing: this only says from where labels are looked up. */
  readonly node: NodeState;
  readonly label: string;
  readonly item?: string;
  readonly itemValue?: Json;
  readonly round: number;
  readonly attempt: number;
  readonly input?: Json;
  /** It reads the outputs as they stood at this seq: its own start, or for an undo that of the round to undo. */
  readonly outputsAt: number;
  readonly findings: readonly Finding[];
  readonly previous?: Json;
  readonly replies: readonly Reply[];
  /** The last of the replies is the one that it is resumed with. */
  readonly isReplied: boolean;
  /** Those of its round. They go on growing: only what has a seq before its own start is known to be stored. */
  readonly onces: RoundState['onces'];
  readonly calls: RoundState['calls'];
  readonly facts: readonly Call[];
  /** It is part of a call, and runs in the slot of the handler that waits for it. */
  readonly sharesSlot: boolean;
  readonly isSuspect: boolean;
  /** Set if the handler to call is the step's undo. */
  readonly undo?: { readonly reason: UndoReason; readonly output?: Json };
  /** For a `finally` step. */
  readonly outcome?: RunEnding;
}

/** Hash these files, then drive with them as `verified`. It is asked for again until then. */
export interface Verification {
  readonly type: 'verify';
  /** Of the node. */
  readonly id: string;
  readonly artifacts: readonly Artifact[];
}

export interface Transition {
  /** To be stored in one atomic write before any effect, even when the command was refused. */
  readonly events: readonly RunEvent[];
  readonly effects: readonly Effect[];
  readonly error?: RemandError;
}
