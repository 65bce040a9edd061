import type { z } from 'zod';
import { type Declared, noInputSchema } from '../../schemas/declaration/calls.js';
import {
  approvalOptionsSchema,
  checkOptionsSchema,
  eachOptionsSchema,
  stepOptionsSchema,
  toolOptionsSchema,
  waitOptionsSchema,
} from '../../schemas/declaration/options.js';
import { endingSchema, type GateNode, type ManifestNode } from '../../schemas/manifest/manifest.js';
import type { NodeKind } from '../../schemas/manifest/nodes.js';
import { isGroup } from '../../schemas/manifest/people.js';
import type { Json } from '../../schemas/values/json.js';
import { keyItems } from '../../schemas/values/keys.js';
import { LIMITS } from '../../schemas/values/limits.js';
import { optionsConflict, valueInvalid } from '../diagnostics/catalogue/options.js';
import { listKeyInvalid, listTooLong } from '../diagnostics/catalogue/scopes.js';
import { argumentOf, keyOf, optionOf, type Problem } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { CallReader } from './call-reader.js';
import { lowerApprovers, type NodeSource } from './lowered.js';
import { lowerSchema, type SchemaCache } from './values/value-schema.js';

/** A node whose own options have been read. Its `needs` are still as written. */
export interface Draft {
  readonly node: ManifestNode;
  readonly needs: readonly string[] | undefined;
  readonly source: NodeSource;
  /** For a scope, its `steps` as written, unless they could not be read. */
  readonly members?: readonly unknown[];
  /** For a step, its `tools` as written. */
  readonly tools?: readonly unknown[];
}

type CheckOptions = z.output<typeof checkOptionsSchema>;
type EachOptions = z.output<typeof eachOptionsSchema>;

/** Where a node is listed. */
export interface Position {
  readonly label: string;
  readonly scope: string | undefined;
  readonly isFinally: boolean;
  /** For a tool, the step that lists it. */
  readonly caller?: string;
}

export function lowerNode(
  call: Declared<NodeKind>,
  position: Position,
  problems: Problem[],
  cache: SchemaCache,
): Draft {
  const { label, scope } = position;
  const reader = new CallReader(call, ownerOf(call, label), [label], problems);
  const lowerers = {
    step: lowerStep,
    check: lowerCheck,
    approval: lowerApproval,
    wait: lowerWait,
    each: lowerEach,
    tool: lowerTool,
  };
  const draft = lowerers[call.kind](label, reader, cache, position);
  return scope === undefined ? draft : { ...draft, node: { ...draft.node, scope } };
}

/** How messages name a node: `step "build"`. */
export function ownerOf({ kind }: Declared, label: string): string {
  return `${kind} ${quote(label)}`;
}

function lowerStep(label: string, reader: CallReader, cache: SchemaCache, { isFinally, scope }: Position): Draft {
  const options = reader.options(stepOptionsSchema);
  if (options.on && !isFinally) reader.conflict('on-alone', 'on');
  for (const option of isFinally ? (['needs', 'suspend', 'undo', 'maxKickbacks', 'tools'] as const) : []) {
    if (options[option]) reader.conflict(`finally-${option}`, option);
    delete options[option];
  }
  const { when, retries, irreversible, suspend, undo, on = endingSchema.options } = options;
  if (options.tools && scope !== undefined) reader.conflict('scope-tools', 'tools');
  if (irreversible && options.tools) reader.conflict('irreversible-tools', 'tools', 'irreversible');
  if (irreversible && undo) reader.conflict('irreversible-undo', 'undo', 'irreversible');
  if (irreversible && retries) reader.conflict('irreversible-retries', 'retries', 'irreversible');
  if (irreversible && suspend) reader.conflict('irreversible-suspend', 'suspend', 'irreversible');
  const output = options.output && lowerSchema(options.output, ['output'], reader, cache);
  const detail = suspend?.detail && lowerSchema(suspend.detail, ['suspend', 'detail'], reader, cache);
  const value = suspend && lowerSchema(suspend.value, ['suspend', 'value'], reader, cache);
  return {
    node: {
      kind: 'step',
      ...anyNode(label, options),
      ...limitsOf(options),
      when,
      retries,
      irreversible,
      undo,
      on: isFinally ? on : undefined,
      output: output?.parsed,
      suspend: value && {
        question: suspend.question,
        detail: detail?.parsed,
        value: value.given,
        parsedValue: value.parsed,
        approvers: lowerApprovers(suspend.approvers),
        timeoutMs: suspend.timeout,
        remindMs: suspend.remind,
      },
    },
    needs: options.needs,
    source: {
      call: reader.call,
      unread: reader.unread,
      schemas: { output, detail, value },
      approvers: suspend?.approvers,
    },
    tools: scope === undefined ? options.tools : undefined,
  };
}

function lowerCheck(label: string, reader: CallReader): Draft {
  const options = reader.options(checkOptionsSchema);
  const { when, retries, needs, final, approvers, onExhausted } = options;
  if (approvers && onExhausted !== 'ask' && !reader.unread.has('onExhausted'))
    reader.conflict('approvers-onExhausted', 'approvers');
  return {
    node: {
      kind: 'check',
      ...anyNode(label, options),
      ...limitsOf(options),
      when,
      retries,
      ...anyGate(options, reader),
      approvers: lowerApprovers(approvers),
    },
    needs,
    source: { call: reader.call, unread: reader.unread, schemas: {}, final, approvers },
  };
}

function lowerApproval(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(approvalOptionsSchema);
  const { question, waiveWhen, approvers, quorum, excludeStarter, onTimeout, escalate, keepIfUnchanged } = options;
  const lacks = (option: keyof typeof options): boolean => !isWritten(reader, options, option);
  if (lacks('question'))
    requireOption(reader, 'question', "expected what the person is asked, such as question: 'Ship this change?'");
  if (options.form && (quorum ?? 1) !== 1) reader.conflict('form-quorum', 'form', 'quorum');
  if (options.prefill && lacks('form')) reader.conflict('prefill-alone', 'prefill');
  if (!reader.unread.has('approvers')) checkSeats(reader, options);
  if (onTimeout && lacks('timeout')) reader.conflict('onTimeout-alone', 'onTimeout');
  if (keepIfUnchanged && lacks('about')) reader.conflict('keepIfUnchanged-alone', 'keepIfUnchanged');
  const form = options.form && lowerSchema(options.form, ['form'], reader, cache);
  return {
    node: {
      kind: 'approval',
      ...anyNode(label, options),
      ...limitsOf(options),
      ...anyGate(options, reader),
      question: question ?? '',
      about: listOf(options.about),
      waiveWhen,
      form: form?.given,
      parsedForm: form?.parsed,
      approvers: lowerApprovers(approvers),
      quorum,
      delegable: options.delegable,
      recall: options.recall,
      remindMs: options.remind,
      prefill: options.prefill,
      excludeStarter,
      distinctFrom: listOf(options.distinctFrom),
      onTimeout,
      escalate: escalate && { afterMs: escalate.after, to: escalate.to },
      keepIfUnchanged,
    },
    needs: options.needs,
    source: { call: reader.call, unread: reader.unread, schemas: { form }, final: options.final, approvers },
  };
}

/** `quorum: 'all'` and `delegable` are about people who are named. */
function checkSeats(reader: CallReader, options: z.output<typeof approvalOptionsSchema>): void {
  const { approvers = 'anyone', quorum, delegable, escalate } = options;
  const groups = Array.isArray(approvers) ? approvers.filter(isGroup) : [];
  if (quorum === 'all' && (approvers === 'anyone' || groups.length > 0)) reader.conflict('all-unnamed', 'quorum');
  else if (quorum === 'all' && escalate) reader.conflict('all-escalate', 'escalate', 'quorum');
  const isAllGroups = Array.isArray(approvers) && [...approvers, ...(escalate?.to ?? [])].every(isGroup);
  if (delegable && (approvers === 'anyone' || isAllGroups)) reader.conflict('delegable-unnamed', 'delegable');
}

function lowerWait(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(waitOptionsSchema);
  const { when, until, key, timeout, senders } = options;
  const kinds = ['for', 'until', 'message'] as const;
  const [kind, other] = kinds.filter((option) => options[option] !== undefined);
  if (other) reader.conflict('wait-kinds', other, kind);
  else if (!kinds.some((option) => isWritten(reader, options, option))) {
    reader.report(optionsConflict(reader.owner, 'wait-nothing'), argumentOf(reader.call, 0));
    reader.unread.add('message');
  } else if (!isWritten(reader, options, 'message') && (key ?? timeout ?? senders) !== undefined)
    reader.conflict('wait-message', key ? 'key' : senders ? 'senders' : 'timeout');
  const message = options.message && lowerSchema(options.message, ['message'], reader, cache);
  return {
    node: {
      kind: 'wait',
      ...anyNode(label, options),
      when,
      forMs: options.for,
      until,
      message: message?.given,
      parsedMessage: message?.parsed,
      key,
      senders,
      timeoutMs: timeout,
    },
    needs: options.needs,
    source: { call: reader.call, unread: reader.unread, schemas: { message } },
  };
}

/** The shape of its items is filled in once all that its list may come from has been read. */
function lowerEach(label: string, reader: CallReader): Draft {
  const options = reader.options(eachOptionsSchema);
  const { when, over = [], key, concurrency, steps } = options;
  if (!isWritten(reader, options, 'over'))
    requireOption(reader, 'over', "expected a list, or a path such as over: 'plan.files'");
  if (typeof over === 'string' && !isWritten(reader, options, 'maxItems'))
    requireOption(reader, 'maxItems', 'expected the most items that a run may have, such as maxItems: 100');
  if (typeof over !== 'string') checkList(reader, over, options);
  checkMembers(reader, steps);
  const maxItems = options.maxItems ?? (typeof over === 'string' ? 1 : Math.min(over.length, LIMITS.items));
  return {
    node: { kind: 'each', ...anyNode(label, options), when, over, parsedItem: {}, key, maxItems, concurrency },
    needs: options.needs,
    source: { call: reader.call, unread: reader.unread, schemas: {} },
    members: steps?.length ? steps : undefined,
  };
}

function lowerTool(label: string, reader: CallReader, cache: SchemaCache, { caller = '' }: Position): Draft {
  const options = reader.options(toolOptionsSchema);
  const { maxCalls = 1, steps } = options;
  if (!isWritten(reader, options, 'maxCalls'))
    requireOption(reader, 'maxCalls', 'expected how often a run may call it, such as maxCalls: 10');
  checkMembers(reader, steps);
  const item = lowerSchema(options.input ?? noInputSchema, ['input'], reader, cache);
  return {
    node: { kind: 'tool', ...anyNode(label, options), caller, input: item.given, parsedItem: item.parsed, maxCalls },
    needs: [],
    source: { call: reader.call, unread: reader.unread, schemas: { item } },
    members: steps?.length ? steps : undefined,
  };
}

/** A list that is written in place is held now to what a run would ask of it. */
function checkList(reader: CallReader, list: readonly Json[], { key, maxItems }: EachOptions): void {
  const { call, owner, unread } = reader;
  const items = unread.has('key') ? undefined : keyItems(list, key);
  if (list.length > (maxItems ?? LIMITS.items))
    reader.report(listTooLong(owner, list.length, maxItems), keyOf(optionOf(call, 'over')));
  else if (items && 'fault' in items)
    reader.report(listKeyInvalid(owner, items.fault, key), optionOf(call, 'over', items.index));
  else return;
  unread.add('over');
}

function checkMembers(reader: CallReader, steps: readonly unknown[] | undefined): void {
  if (steps?.length || reader.unread.has('steps')) return;
  const at = steps ? optionOf(reader.call, 'steps') : argumentOf(reader.call, 0);
  reader.report(valueInvalid(reader.owner, 'steps', steps, 'expected at least one node to run for each item'), at);
  reader.unread.add('steps');
}

/** An option that was written wrongly has been reported already. */
function isWritten<Options>(reader: CallReader, options: Options, option: keyof Options & string): boolean {
  return options[option] !== undefined || reader.unread.has(option);
}

function requireOption(reader: CallReader, option: string, help: string): void {
  reader.report(valueInvalid(reader.owner, option, undefined, help), argumentOf(reader.call, 0));
  reader.unread.add(option);
}

function anyNode(
  label: string,
  { tags, description }: Pick<CheckOptions, 'tags' | 'description'>,
): Pick<ManifestNode, 'label' | 'needs' | 'maxRounds' | 'tags' | 'description'> {
  return { label, needs: [], maxRounds: null, tags, description };
}

function limitsOf({ maxKickbacks, timeout }: CheckOptions): Pick<GateNode, 'maxKickbacks' | 'timeoutMs'> {
  return { maxKickbacks, timeoutMs: timeout };
}

function anyGate(
  { target, final, onExhausted }: CheckOptions,
  reader: CallReader,
): Pick<GateNode, 'targets' | 'final' | 'onExhausted'> {
  if (final && target !== undefined) reader.conflict('final-target', 'target', 'final');
  else if (final && onExhausted) reader.conflict('final-onExhausted', 'onExhausted', 'final');
  return { targets: final ? [] : (listOf(target) ?? []), final: final === 'decline' ? final : undefined, onExhausted };
}

function listOf(labels: string | readonly string[] | undefined): string[] | undefined {
  return labels === undefined ? undefined : [...new Set([labels].flat())];
}
