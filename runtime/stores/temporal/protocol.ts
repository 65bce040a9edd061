import type { Manifest } from '../../../schemas/manifest/manifest.js';
import type { RunEvent } from '../../../schemas/run/events.js';
import type { ErrorCode, ErrorDetails } from '../../errors.js';
import type { Command, CommandOf, Outcome, Verification } from '../../machine/index.js';

/** What engines and the Temporal workflow say to each other. Stored histories hold all of it, so it may only grow. */
export const WORKFLOW_TYPE = 'remand';
export const UPDATE_NAME = 'command';

/** The log is text, cut wherever it must be. This much of it fits in a payload, whatever its characters. */
export const CHUNK_CHARACTERS = 500_000;

/** The argument of a workflow execution. A run is a chain of them, and each holds the whole log. */
export interface Generation {
  /** Names the run in its workflow id and in the ids of its requests. */
  readonly key: string;
  /** The start of the log so far. The rest is carried over from the execution before. */
  readonly head: string;
  readonly length: number;
  /** Whoever started the run is about to drive it. */
  readonly isAttended?: boolean;
}

export interface NamedManifest {
  readonly digest: string;
  readonly manifest: Manifest;
}

/** An engine with the run's code is there now, and would run this many handlers. Nothing starts without one. */
export interface Offer {
  readonly id: string;
  readonly slots: number;
  /** The digest of its manifest. */
  readonly code: string;
  /** After this time, by the server's clock, the engine may be gone. */
  readonly until: number;
  readonly verified?: CommandOf<'verified'>;
}

export type SentCommand =
  | Exclude<Command, { type: 'migrate' }>
  | {
      readonly type: 'migrate';
      readonly digest: string;
      readonly incompatible: readonly [label: string, problem: string][];
      /** The length of the log whose values were parsed. */
      readonly seq: number;
      readonly by?: string;
    };

export interface Message {
  /** The engine that sent it. */
  readonly from?: string;
  readonly command?: SentCommand;
  readonly offer?: Offer;
  /** A manifest that the message names and the log does not have yet. */
  readonly brings?: NamedManifest;
}

export interface Reply {
  /** The log has the outcome once it is this long. */
  readonly length: number;
  /** A request may be too large for a reply, so the details leave it out. */
  readonly error?: { code: ErrorCode; message: string; details: ErrorDetails; requestId?: string };
  /** The run has moved since the command was prepared. */
  readonly isStale?: boolean;
}

/** What came of one message. A line of the log is a list of these, and counts only when it is whole. */
export interface Entry {
  readonly events: readonly RunEvent[];
  readonly from?: string;
  readonly brings?: NamedManifest;
  readonly offer?: Receipt;
}

export interface Receipt {
  readonly id: string;
  readonly now: number;
  readonly isDeclined?: boolean;
  readonly verify?: readonly Verification[];
}

export interface Report {
  readonly outcome: Outcome;
  readonly offer?: Offer;
}

/** A stretch of the log that no engine asked for, such as a deadline. Whoever ran the workflow then announces it. */
export interface Unprompted {
  readonly key: string;
  readonly after: number;
  readonly length: number;
}

export interface Activities {
  /** Local: it gives the text back, which puts it in the history. */
  record(text: string, unprompted?: Unprompted): Promise<string>;
  /** Reads a chunk of the log from an earlier execution. */
  carry(executionId: string, offset: number): Promise<string>;
  /** On the queue of one engine: runs a handler. */
  execute(work: { key: string; label: string; execution: number }): Promise<Report>;
  /** On the queue of one fingerprint: a worker drives the run until it pauses or ends. */
  drive(work: { key: string }): Promise<void>;
}

export function engineQueue(taskQueue: string, engine: string): string {
  return `${taskQueue}/engine/${engine}`;
}

export function codeQueue(taskQueue: string, workflow: string, fingerprint: string): string {
  return `${taskQueue}/code/${workflow}/${fingerprint}`;
}
