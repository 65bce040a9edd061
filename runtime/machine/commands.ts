import type { Person } from '../../schemas/manifest/people.js';
import type { Failure, RunEvent } from '../../schemas/run/events.js';
import type { Finding } from '../../schemas/run/views.js';
import type { Artifact } from '../../schemas/values/artifact.js';
import type { Json } from '../../schemas/values/json.js';
import type { RemandError } from '../errors.js';
import type { Plan } from './plan.js';

/** What the machine may not find out for itself. */
export interface TransitionContext {
  /** Milliseconds since the epoch. */
  readonly now: number;
  /** Gives the id of each request that opens. */
  readonly nextId: () => string;
  /** Only a host with the run's own code drives it. Without this, decisions are recorded and nothing new begins. */
  readonly drive?: Drive;
}

export interface Drive {
  /** How many handlers may start. */
  readonly slots: number;
  /** The manifest of the code that drives: the same fingerprint as the run's, with today's wording and schemas. */
  readonly code: Plan;
}

export interface Start {
  readonly runId: string;
  readonly plan: Plan;
  readonly input?: Json;
  readonly inputDigest?: string;
  readonly by?: string;
}

export type Command =
  | { readonly type: 'tick' }
  /** Whoever ran the unfinished handlers is gone. */
  | { readonly type: 'recover' }
  | { readonly type: 'settle'; readonly execution: number; readonly outcome: Outcome }
  | { readonly type: 'verified'; readonly label: string; readonly files: readonly FileCheck[] }
  | { readonly type: 'answer'; readonly requestId: string; readonly answer: ParsedAnswer }
  | {
      readonly type: 'claim';
      readonly requestId: string;
      readonly by: string;
      readonly tokenDigest: string;
      readonly forMs: number;
    }
  | { readonly type: 'release'; readonly requestId: string; readonly tokenDigest: string }
  | { readonly type: 'cancel'; readonly by?: string; readonly note?: string }
  | { readonly type: 'retry'; readonly by?: string }
  | {
      readonly type: 'migrate';
      readonly plan: Plan;
      /** Why a stored value no longer parses, by label or `input`. */
      readonly incompatible: ReadonlyMap<string, string>;
      readonly by?: string;
    };

export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

/** How a handler ended. Values have been parsed by their schemas. */
export type Outcome =
  | { readonly kind: 'passed'; readonly output?: Json; readonly note?: string }
  | { readonly kind: 'refused'; readonly note: string; readonly target?: string }
  | { readonly kind: 'suspended'; readonly detail?: Json }
  | {
      readonly kind: 'failed';
      readonly code: Extract<Failure['code'], 'threw' | 'timed-out' | 'output-invalid'>;
      readonly message: string;
      readonly stack?: string;
    }
  | { readonly kind: 'interrupted' };

/** An answer whose shape, form and value have been parsed. */
export interface ParsedAnswer extends Person {
  readonly approved?: boolean;
  readonly note?: string;
  readonly target?: string;
  readonly form?: Json;
  readonly value?: Json;
  /** The digest of the claim token that came with it. */
  readonly tokenDigest?: string;
  /** For a yes, what was found of the request's files. */
  readonly files?: readonly FileCheck[];
}

export interface FileCheck {
  readonly artifact: Artifact;
  /** The digest of the file now, or null if it cannot be read. */
  readonly sha256: string | null;
}

export type Effect = Job | Verification;

/** Run a handler, then send `settle`. Abort it when `isWanted` says so. */
export interface Job {
  readonly type: 'execute';
  readonly execution: number;
  readonly label: string;
  readonly round: number;
  readonly attempt: number;
  readonly findings: readonly Finding[];
  readonly history: readonly Finding[];
  readonly previous?: Json;
  readonly reply?: { readonly value?: Json };
}

/** Hash these files, then send `verified`. It is asked for again on every command until then. */
export interface Verification {
  readonly type: 'verify';
  readonly label: string;
  readonly artifacts: readonly Artifact[];
}

export interface Transition {
  /** To be stored in one atomic write before any effect, even when the command was refused. */
  readonly events: readonly RunEvent[];
  readonly effects: readonly Effect[];
  readonly error?: RemandError;
}
