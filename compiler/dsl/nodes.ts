import type { z } from 'zod';
import type { Declared } from '../../schemas/declaration/calls.js';
import type { Duration } from '../../schemas/declaration/duration.js';
import type { EntryOf, SchemaEntry, Spelt } from '../../schemas/declaration/schema-types.js';
import type { Condition } from '../../schemas/manifest/condition.js';
import type { Ending } from '../../schemas/manifest/manifest.js';
import type { NodeKind } from '../../schemas/manifest/nodes.js';
import { record } from './record.js';

/** A node with its label, the labels that it names, and its schemas. */
export interface Node<
  Label extends string = string,
  Named extends string = string,
  Schemas extends SchemaEntry = SchemaEntry,
> extends Declared<NodeKind> {
  /** Never set: it lets `tsc` catch a misspelt label, and the generated module use the types of the schemas. */
  readonly types?: { readonly label: Label; readonly named: Named; readonly schemas: Schemas };
}

/** The labels, the named labels or the schemas of all the nodes in a list. */
export type AllOf<Nodes extends readonly Node[], Part extends 'label' | 'named' | 'schemas'> = NonNullable<
  Nodes[number]['types']
>[Part];

export type Schema = z.core.$ZodType;

/**
 * Who may answer: names and `'@group'`s that the host vouches for, whoever started the run, or anyone who can reach
 * the engine. It defaults to `'anyone'` only while no node of the workflow names its approvers.
 */
export type Approvers = readonly string[] | 'starter' | 'anyone';

/** Names or groups that are read from a path when the request opens. */
export interface ApproversFrom {
  /** Such as `'input.reviewers'`. If it is missing or empty, nobody can answer and the run fails. */
  from: string;
  /** An answer counts only from someone who also matches one of these. */
  within: readonly string[];
}

export interface NodeOptions<Named extends string> {
  /** The labels to wait for. Default: everything listed before this node. `[]` starts at once. */
  needs?: readonly Named[];
  /** Names by which rules can select this node. */
  tags?: readonly string[];
  description?: string;
}

export interface Skippable {
  /** If this is false, or a value it reads is missing, this node alone is skipped. */
  when?: Condition;
}

interface HandlerOptions extends Skippable {
  /** Further attempts after one that throws or times out. Default: none. */
  retries?: number;
  /** How long one attempt may take. */
  timeout?: Duration;
}

interface GateOptions<Named extends string> {
  /** The step that a no goes back to, or a list for the decider to pick from. */
  target?: Named | readonly Named[];
  /** Instead of `target`: a no fails the run. With `'decline'` it is an ordinary end of the run, or of its item. */
  final?: boolean | 'decline';
  /** The kickbacks that this gate may send. */
  maxKickbacks?: number;
  /** A no with no budget left fails the run (the default), asks a person to pay for it, or declines. */
  onExhausted?: 'fail' | 'ask' | 'decline';
}

export interface StepOptions<
  Named extends string = string,
  Output extends Schema = Schema,
  Detail extends Schema = Schema,
  Value extends Schema = Schema,
  Tools extends readonly Node[] = readonly Node[],
> extends NodeOptions<Named>,
    HandlerOptions {
  /** What the handler returns. Without it, the handler returns nothing. */
  output?: Output;
  /** The kickbacks that this step may receive. */
  maxKickbacks?: number;
  /** It must never run twice. Excludes `retries`, `suspend` and `undo`. */
  irreversible?: boolean;
  /** Its handler is `{ run, undo }`, and `undo` is called for each round that no longer counts. */
  undo?: boolean;
  /** For a `finally` step: the endings that it is for. Default: all. */
  on?: readonly Ending[];
  /** What the handler may call, each made by `tool`. Excludes `irreversible`. */
  tools?: Tools;
  /** Lets the handler pause and ask a person for a value. */
  suspend?: {
    question: string;
    /** What the handler shows with the question. */
    detail?: Detail;
    /** What the person replies. */
    value: Value;
    approvers?: Approvers | ApproversFrom;
    timeout?: Duration;
    /** Announces the open request again at this interval. */
    remind?: Duration;
  };
}

export interface CheckOptions<Named extends string = string>
  extends NodeOptions<Named>,
    HandlerOptions,
    GateOptions<Named> {
  /** Who may pay for a no that has no budget left. Requires `onExhausted: 'ask'`. */
  approvers?: Approvers | ApproversFrom;
}

export interface ApprovalOptions<
  Named extends string = string,
  About extends string = Named,
  Form extends z.core.$ZodObject = z.core.$ZodObject,
> extends NodeOptions<Named>,
    GateOptions<Named> {
  question: string;
  /** The subject shown: upstream labels, `'input'`, or in a scope `'item'`. Default: the nearest outputs upstream. */
  about?: About | 'input' | readonly (About | 'input')[];
  /** If this is true, the run goes on without asking. */
  waiveWhen?: Condition;
  /** Filled in with a yes. Excludes a quorum above 1. */
  form?: Form;
  /** Names and `'@group'`s, `'starter'` or `'anyone'`. Required once any node of the workflow names its approvers. */
  approvers?: Approvers | ApproversFrom;
  /** How many different people must say yes. Default: 1. `'all'` is every person listed. One no refuses. */
  quorum?: number | 'all';
  /** Names and `'@group'`s to whom a named approver's seat on a request may be handed. */
  delegable?: readonly string[];
  /** The starter may say no, even if barred from saying yes. */
  recall?: boolean;
  /** Announces the open request again at this interval. */
  remind?: Duration;
  /** By field of the `form`, the path that it starts from, such as `{ body: 'draft.body' }`. */
  prefill?: Readonly<Record<string, string>>;
  /** Bars whoever started the run. */
  excludeStarter?: boolean;
  /** Bars whoever approved these upstream approvals. */
  distinctFrom?: Named | readonly Named[];
  /** How long the request stays open. */
  timeout?: Duration;
  /** At the deadline the approval fails (the default), or counts as a no. */
  onTimeout?: 'fail' | 'refuse';
  /** More approvers, once some time has passed. */
  escalate?: { after: Duration; to: readonly string[] };
  /** A yes survives a kickback that leaves its subject as it was. Requires `about`. */
  keepIfUnchanged?: boolean;
}

/** A node that does work. */
export function step<
  Label extends string,
  Named extends string = never,
  Output extends Schema = Schema,
  Detail extends Schema = Schema,
  Value extends Schema = Schema,
  const Tools extends readonly Node[] = [],
>(
  label: Label,
  options?: StepOptions<Named, Output, Detail, Value, Tools>,
): NoInfer<
  Node<
    Label | AllOf<Tools, 'label'>,
    Spelt<Named> | AllOf<Tools, 'named'>,
    | AllOf<Tools, 'schemas'>
    | EntryOf<Label, 'output', Output>
    | EntryOf<Label, 'detail', Detail>
    | EntryOf<Label, 'value', Value>
  >
> {
  return record('step', step, [label, options]);
}

/** A gate that a handler decides. */
export function check<Label extends string, Named extends string = never>(
  label: Label,
  options: CheckOptions<Named>,
): NoInfer<Node<Label, Spelt<Named>, never>> {
  return record('check', check, [label, options]);
}

/** A gate that a person decides. */
export function approval<
  Label extends string,
  Named extends string = never,
  About extends string = never,
  Form extends z.core.$ZodObject = z.core.$ZodObject,
>(
  label: Label,
  options: ApprovalOptions<Named, About, Form>,
): NoInfer<
  Node<Label, Spelt<Named | Exclude<About, 'input' | 'item'>>, EntryOf<Label, 'form', Form, z.core.$ZodObject>>
> {
  return record('approval', approval, [label, options]);
}
