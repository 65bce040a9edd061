import type { RequestKind } from './events.js';
import type { Request, Run } from './views.js';

// The types with which callers see one workflow, through `engine.of` or over HTTP. Types alone, so safe in a browser.

/** All that a caller can give a workflow or get from it. A generated module exports its own as `Contract`. */
export interface Contract {
  /** What `start` takes, and what the run then holds. */
  readonly startInput: unknown;
  readonly input: unknown;
  readonly outputs: unknown;
  /** By the label of each wait for a message: what may be sent to it. */
  readonly messages: { readonly [label: string]: unknown };
  /** By the label of each irreversible step: the output that `resolve` takes. */
  readonly resolutions: { readonly [label: string]: unknown };
  /** By the label of each node that can ask a person something. */
  readonly requests: { readonly [label: string]: Question };
}

/** One kind of request at one node. */
export interface Question<Kind = RequestKind, Subject = unknown, Answer = Decision | Reply, Target = string> {
  readonly kind: Kind;
  readonly subject: Subject;
  /** Without who gives it. */
  readonly answer: Answer;
  readonly target: Target;
}

type Decision = { approved: boolean; note?: string | undefined };
type Reply = { value?: unknown };

/** A field that may be left out if all that it holds may be. */
type Field<Name extends string, Value, Empty> = [Empty] extends [Value]
  ? { [Key in Name]?: Value | undefined }
  : { [Key in Name]: Value };

export type Yes<Form = undefined> = { approved: true; note?: string | undefined } & Field<
  'form',
  Form,
  undefined extends Form ? undefined : Record<never, never>
>;

/** `items` picks the keys to redo, and is only for a target inside an earlier `each`. */
export interface No<Target = never, Items = never> {
  approved: false;
  note: string;
  target?: Target | undefined;
  items?: Items | undefined;
}

export type ApprovalQuestion<Subject, Form, Target, ItemTarget = never> = Question<
  'approval',
  Subject,
  Yes<Form> | No<Target> | ([ItemTarget] extends [never] ? never : No<ItemTarget, readonly (string | number)[]>),
  Target
>;
export type BudgetQuestion<Subject> = Question<'budget', Subject, Yes | No>;
export type HoldQuestion<Subject> = Question<'hold', Subject, Yes | No>;
/** A subject is JSON, so where there is no detail it is `null`. */
export type SuspendQuestion<Detail, Value> = Question<
  'suspend',
  Detail extends undefined ? null : Detail,
  Field<'value', Value, undefined>
>;

declare const ANSWER: unique symbol;

/** An id that `tsc` knows the answer for. It is an ordinary string. */
export type RequestId<Answer> = string & { readonly [ANSWER]: Answer };

/** A request of a workflow. Test its `label`, and its `kind` where a node asks in two ways, to know the rest. */
export type RequestOf<Types extends Contract, Label extends keyof Types['requests'] = keyof Types['requests']> = {
  [Each in Label]: RequestAt<Each, Types['requests'][Each]>;
}[Label];

type RequestAt<Label, Asked> = Asked extends Question
  ? Omit<Request, 'id' | 'label' | 'kind' | 'subject' | 'previousSubject' | 'targets'> & {
      id: RequestId<Asked['answer']>;
      label: Label;
      kind: Asked['kind'];
      subject: Asked['subject'];
      previousSubject?: Asked['subject'];
      targets: Asked['target'][];
    }
  : never;

/** The answer to the request with this id, without who gives it. For a plain string, that to any of the workflow's. */
export type AnswerTo<Types extends Contract, Id = string> = [Id] extends [RequestId<infer Answer>]
  ? Answer
  : Types['requests'][keyof Types['requests']]['answer'];

export type RunOf<Types extends Contract> = Omit<Run<Types['outputs']>, 'input' | 'requests'> & {
  input: Types['input'];
  requests: RequestOf<Types>[];
};

/** A listing also has the runs whose log cannot be read. */
export type ListedRunOf<Types extends Contract> = Omit<RunOf<Types>, 'input'> & { input?: Types['input'] };

/** What a person says of an irreversible step that is in doubt, without who they are. */
export type ResolutionOf<Output> = { item?: string | number | undefined } & (
  | { done: false }
  | ({ done: true } & Field<'output', Output, undefined>)
);
