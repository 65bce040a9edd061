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

/**
 * A zod 4 schema whose result is JSON. It may have defaults, refinements, transforms, pipes, codecs, `z.preprocess()`
 * and `z.custom()`. A handler returns its input type, and later nodes read its output type.
 *
 * If the schema shows that its result is not JSON, as `z.date()` does, that is a compile error. Otherwise such a value
 * is refused when it is parsed. A `.catch()` whose callback reads its argument needs zod 4.5 or later.
 */
export type Schema = z.core.$ZodType;

/**
 * Who may answer: names and `'@group'`s that the host vouches for, whoever started the run, or anyone who can reach the
 * engine. It defaults to `'anyone'` only while no node of the workflow names its approvers. Writing `'anyone'` changes
 * no fingerprint, so it needs no migration.
 *
 * Each entry is one name. Case, spacing, width and invisible characters make no difference. With `'starter'`, a start
 * that names nobody is refused.
 */
export type Approvers = readonly string[] | 'starter' | 'anyone';

/** Names or groups that are read from a path when the request opens. */
export interface ApproversFrom {
  /** Such as `'input.reviewers'`. If it is missing or empty, nobody can answer and the run fails. */
  from: string;
  /** An answer counts only from someone who also matches one of these. It does not limit `escalate`. */
  within: readonly string[];
}

export interface NodeOptions<Named extends string> {
  /**
   * The labels to wait for. Default: everything listed before this node. `[]` starts at once.
   *
   * A node inside an `each` or a tool names only nodes inside it. A node outside names the `each`.
   */
  needs?: readonly Named[] | undefined;
  /** Names by which rules can select this node. */
  tags?: readonly string[] | undefined;
  /** Text for readers. It becomes the doc comment of the handler. */
  description?: string | undefined;
}

export interface Skippable {
  /**
   * If this is false, or a value it needs is missing, this node alone is skipped and its output is `undefined`. It is
   * read again after a kickback voids the node.
   *
   * Each path must be in its schema. A path may lead into `z.unknown()`, but not into the result of a transform or a
   * `z.custom()`, unless `.pipe()` states its shape.
   */
  when?: Condition | undefined;
}

interface HandlerOptions extends Skippable {
  /**
   * Further attempts after one that throws, times out or returns an invalid value, each after a longer wait. Default:
   * 0.
   */
  retries?: number | undefined;
  /** How long one attempt may take. Pauses for a reply or for a tool call do not count. Default: no limit. */
  timeout?: Duration | undefined;
}

interface GateOptions<Named extends string> {
  /**
   * The upstream step that a no goes back to, or a list for the decider to pick from. Only a step that ran can be
   * picked, and the default is the first of those.
   *
   * A gate inside an `each` or a tool targets a step inside it. A gate after an `each` may target a step inside, and
   * its no's `items` picks the keys to redo. That spends one kickback from the gate, one from the workflow, and one
   * from the step in each picked item. If any of those budgets is empty, `onExhausted` applies.
   */
  target?: Named | readonly Named[] | undefined;
  /** Instead of `target`: a no fails the run. With `'decline'` it is an ordinary end of the run, or of its item. */
  final?: boolean | 'decline' | undefined;
  /**
   * The kickbacks that this gate may send: 2 allows three rounds. In an `each`, every item has its own. No restart or
   * migration refills it.
   */
  maxKickbacks?: number | undefined;
  /**
   * What a no does when no budget is left: fail the run (the default), decline, or ask a person. Excludes `final`.
   *
   * `'ask'` opens a `budget` request with the gate's approvers, bars, subject, escalation and timeout. One yes allows
   * that one kickback, and takes nothing from any budget. A no, or the deadline, fails the run with the original note.
   */
  onExhausted?: 'fail' | 'ask' | 'decline' | undefined;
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
  output?: Output | undefined;
  /** The kickbacks that this step may receive, from all gates together. In an `each`, every item has its own. */
  maxKickbacks?: number | undefined;
  /**
   * It must never run twice. So no kickback may void it once it has started, and after a failure or a crash a person
   * must say whether it took effect. Excludes `retries`, `suspend`, `undo` and `tools`.
   */
  irreversible?: boolean | undefined;
  /**
   * Its handler is `{ run, undo }`. `undo` is called for each round that started and no longer counts: a kickback or a
   * migration voided it, its item was declined, or the run ended without passing.
   */
  undo?: boolean | undefined;
  /** For a `finally` step: the endings that it is for. Default: all. */
  on?: readonly Ending[] | undefined;
  /**
   * What the handler may call, each made by `tool`. A tool belongs to one step. Not for a step that is irreversible,
   * inside an `each` or a tool, or in `finally`.
   */
  tools?: Tools | undefined;
  /**
   * Lets the handler pause and ask a person for a value. Calling `suspend(detail)` pauses the step whether its result
   * is returned, awaited or dropped, and a handler that awaits it goes no further. After the reply the handler is
   * called again from its start, with the same `idempotencyKey`, and may ask again.
   *
   * If a late no brings the step a new finding while it is paused, its request is superseded and the handler is called
   * again at once.
   */
  suspend?:
    | {
        /** What the person is asked. */
        question: string;
        /** What the handler shows with the question. */
        detail?: Detail | undefined;
        /** What the person replies. */
        value: Value;
        /** Who may reply. Required once any node of the workflow names its approvers. */
        approvers?: Approvers | ApproversFrom | undefined;
        /** How long the request stays open. */
        timeout?: Duration | undefined;
        /** Announces the open request again at this interval. */
        remind?: Duration | undefined;
      }
    | undefined;
}

export interface CheckOptions<Named extends string = string>
  extends NodeOptions<Named>,
    HandlerOptions,
    GateOptions<Named> {
  /** Who may pay for a no that has no budget left. Requires `onExhausted: 'ask'`. */
  approvers?: Approvers | ApproversFrom | undefined;
}

export interface ApprovalOptions<
  Named extends string = string,
  About extends string = Named,
  Form extends z.core.$ZodObject = z.core.$ZodObject,
> extends NodeOptions<Named>,
    GateOptions<Named> {
  /** What people are asked. */
  question: string;
  /**
   * The subject that people are shown: upstream nodes that have an output, `'input'`, or in an `each` or a tool
   * `'item'`.
   *
   * Default: the nearest outputs upstream (or else the input), the forms filled in since, and the values read by
   * `waiveWhen` and by the `when` of each rule that this approval proves. A value that is missing, or not upstream, is
   * left out.
   */
  about?: About | 'input' | readonly (About | 'input')[] | undefined;
  /**
   * If this is true, the run goes on without asking, and the approval has no output. If a value that it needs is
   * missing, people are asked. A waiver is not a person's yes, so it satisfies no rule.
   */
  waiveWhen?: Condition | undefined;
  /**
   * Filled in with a yes, and read by later handlers as `outputs.<label>.form`. An invalid form leaves the request
   * open. Excludes a quorum above 1.
   */
  form?: Form | undefined;
  /** Names and `'@group'`s, `'starter'` or `'anyone'`. Required once any node of the workflow names its approvers. */
  approvers?: Approvers | ApproversFrom | undefined;
  /**
   * How many different people must say yes. Default: 1. One no refuses, and yeses never carry into a new round.
   *
   * `'all'` is every person listed. It never shrinks, so a group or a barred person in the list makes the request
   * unanswerable. It excludes `escalate` and `form`.
   */
  quorum?: number | 'all' | undefined;
  /**
   * Names and `'@group'`s to whom a named approver's seat on a request may be handed. The stand-in must match this list
   * when they answer. A seat that has voted cannot be handed on, and handing one to its own approver takes it back.
   */
  delegable?: readonly string[] | undefined;
  /** The starter may say no, even if barred from saying yes. */
  recall?: boolean | undefined;
  /** Announces the open request again at this interval, as a webhook. Missed reminders merge into one. */
  remind?: Duration | undefined;
  /**
   * By field of the `form`, the path that it starts from, such as `{ body: 'draft.body' }`. A yes without a form takes
   * these values as they are.
   */
  prefill?: Readonly<Record<string, string>> | undefined;
  /**
   * Bars whoever started the run from answering, yes or no, except by `recall`. A start that names nobody is refused.
   */
  excludeStarter?: boolean | undefined;
  /**
   * Bars whoever gave a yes that still counts at these upstream approvals. If one is inside an earlier `each`, a yes in
   * any item bars them.
   */
  distinctFrom?: Named | readonly Named[] | undefined;
  /** How long the request stays open. Each round has its own deadline. */
  timeout?: Duration | undefined;
  /**
   * At the deadline the approval fails as `timed-out` (the default), or counts as a no with a generated note, which
   * spends a kickback like any other. Requires `timeout`.
   */
  onTimeout?: 'fail' | 'refuse' | undefined;
  /**
   * After this time, which must be before the deadline, these may answer as well. If anyone may answer already it adds
   * nobody, and is only logged and announced as a webhook.
   */
  escalate?: { after: Duration; to: readonly string[] } | undefined;
  /**
   * If the latest decision was a full yes, it survives a kickback that leaves the question and the subject as they
   * were. Set it only if the subject holds all that people judge: the same URL can lead to changed work. Requires
   * `about`, naming steps with outputs.
   */
  keepIfUnchanged?: boolean | undefined;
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

/** A gate that a handler decides. It has no output. */
export function check<Label extends string, Named extends string = never>(
  label: Label,
  options: CheckOptions<Named>,
): NoInfer<Node<Label, Spelt<Named>, never>> {
  return record('check', check, [label, options]);
}

/** A gate that a person decides. Its output is `{ approvals, form }`, or `undefined` if it was waived. */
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
