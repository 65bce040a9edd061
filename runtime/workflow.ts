import type { z } from 'zod';
import type { Ending, Manifest } from '../schemas/manifest/manifest.js';
import type { Contract } from '../schemas/run/contract.js';
import type { UndoReason } from '../schemas/run/events.js';
import type { Call, CallResult, Finding, RunEnding } from '../schemas/run/views.js';
import type { Artifact } from '../schemas/values/artifact.js';
import type { JsonObject } from '../schemas/values/json.js';

/** The author's own schemas for one node. */
export interface NodeSchemas {
  readonly output?: z.core.$ZodType;
  readonly form?: z.core.$ZodType;
  readonly detail?: z.core.$ZodType;
  readonly value?: z.core.$ZodType;
  readonly message?: z.core.$ZodType;
  /** The input of a tool. */
  readonly call?: z.core.$ZodType;
}

/** A compiled workflow, as a generated module exports it. Without handlers it can be started and answered. */
export interface Workflow<Input = unknown, Outputs = unknown, Types extends Contract = Contract> {
  readonly name: string;
  readonly manifest: Manifest;
  readonly schemas: { readonly input: z.core.$ZodType; readonly nodes: ReadonlyMap<string, NodeSchemas> };
  /** One for every step and check. Each takes the context that the generated module gives it. */
  readonly handlers?: ReadonlyMap<string, (context: never) => unknown>;
  /** One for every step that declares `undo`. */
  readonly undos?: ReadonlyMap<string, (context: never) => unknown>;
  /** Never set: it carries the types of what `start` takes and gives, and those of `engine.of`. */
  readonly types?: { readonly input: Input; readonly outputs: Outputs; readonly contract: Types };
}

export interface Context<Input, Outputs, Previous = undefined> {
  readonly input: Input;
  /** The output of every upstream node. */
  readonly outputs: Outputs;
  /** Refusals sent here, each kept until its gate next decides. */
  readonly findings: Finding[];
  /** All refusals ever sent here. */
  readonly history: Finding[];
  /** This step's last output. */
  readonly previous: Previous | undefined;
  readonly label: string;
  readonly runId: string;
  readonly round: number;
  readonly attempt: number;
  /** One for each run, node, item and round. Retries, recovery, suspension and migration keep it. */
  readonly idempotencyKey: string;
  /** Fires when the result is no longer wanted. */
  readonly signal: AbortSignal;
  /** Describes a file for an `artifact()` output. */
  readonly artifact: (path: string) => Promise<Artifact>;
  /** Stores the JSON result of the work before it resolves, and gives it again for the rest of the round. */
  readonly once: <Result>(key: string | number, work: () => Result | PromiseLike<Result>) => Promise<Result>;
  /** Passes JSON to whoever watches the run in this process. It is not stored. */
  readonly emit: (chunk: unknown) => void;
}

/** A key names one call in a round. It never rejects: a no, and an input that does not fit, are results. */
export interface Tool<Input = unknown, Outputs = JsonObject> {
  (key: string | number, input: Input): Promise<CallResult<Outputs>>;
  readonly description: string | undefined;
  /** The JSON Schema of its input, for a model. */
  readonly inputSchema: JsonObject;
}

/** A call of an earlier round, with how it ended. */
export type Fact<Label, Input, Outputs> = Pick<Call, 'key' | 'round' | 'fact'> & {
  tool: Label;
  input: Input;
} & Extract<CallResult<Outputs>, { status: 'passed' | 'declined' }>;

/** What a step that declares `tools` has besides. */
export interface ToolsContext<Tools = Record<string, Tool>, Earlier = Call> {
  readonly tools: Tools;
  /** The calls of earlier rounds that stand, because an irreversible step started in them. They have all ended. */
  readonly calls: Earlier[];
}

/** What a handler inside a scope has besides. */
export interface ItemContext<Item> {
  readonly item: Item;
  readonly key: string;
}

/** What a `finally` step has besides. */
export interface FinallyContext<Status extends Ending = Ending> {
  readonly outcome: RunEnding & { status: Status };
}

/** What an undo is given. Its `outputs` and `round` are those that the step had in the round to undo. */
export interface UndoContext<Input, Outputs, Output = undefined>
  extends Omit<Context<Input, Outputs>, 'findings' | 'history' | 'previous'> {
  /** Undefined if the round did not pass. It may still have taken effect: look it up by `runKey`. */
  readonly output: Output | undefined;
  readonly reason: UndoReason;
  /** The `idempotencyKey` that `run` had. The undo has another of its own. */
  readonly runKey: string;
}

/** What a step that declares `suspend` has besides. */
export interface SuspendContext<Detail, Value> {
  /** Pauses the step and asks. Return its result; if it is awaited instead, the handler goes no further. */
  readonly suspend: (detail: Detail, options?: { prefill?: Partial<Value> | undefined }) => Suspension;
  /** The reply, when the handler is called again after a pause. */
  readonly resumed: Value | undefined;
  /** What has been asked and answered in this round so far. */
  readonly replies: { detail: Detail; value: Value; by: string }[];
}

export const SUSPENSION: unique symbol = Symbol.for('remand.suspension');

/**
 * A handler that awaits it goes no further. It is not typed as a promise, since TypeScript would then widen the literals
 * that the handler returns on its other paths.
 */
export interface Suspension {
  readonly [SUSPENSION]: true;
}

/** What a check returns. */
export type Verdict<Target extends string = string> =
  { approved: true; note?: string } | { approved: false; note: string; target?: Target; items?: undefined };

/** A check's no to a step inside an earlier `each`, which may pick the keys to redo. Default: all. */
export interface ItemsRefusal<Target extends string = string> {
  approved: false;
  note: string;
  target?: Target;
  items?: readonly (string | number)[];
}

/** One entry of the output of an `each`. */
export type ItemResult<Item, Outputs> =
  | { key: string; item: Item; status: 'passed'; outputs: Outputs }
  | { key: string; item: Item; status: 'declined'; by: string | null; note: string };

export interface ApprovalOutput<Form = JsonObject | undefined> {
  approvals: { by: string; note?: string; at: string }[];
  form: Form;
}
