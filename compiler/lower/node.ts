import type { z } from 'zod';
import type { Declared } from '../../schemas/declaration/calls.js';
import {
  approvalOptionsSchema,
  checkOptionsSchema,
  eachOptionsSchema,
  stepOptionsSchema,
  waitOptionsSchema,
} from '../../schemas/declaration/options.js';
import type { GateNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import type { NodeKind } from '../../schemas/manifest/nodes.js';
import { valueInvalid } from '../diagnostics/catalogue/options.js';
import { argumentOf, type Problem } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { CallReader } from './call-reader.js';
import { lowerApprovers, type NodeSource } from './lowered.js';
import { lowerSchema, type SchemaCache } from './values/value-schema.js';

/** A node whose own options have been read. Its `needs` are still as written. */
export interface Draft {
  readonly node: ManifestNode;
  readonly needs: readonly string[] | undefined;
  readonly source: NodeSource;
  /** For a scope, its `steps` as written. */
  readonly members?: readonly unknown[];
}

type CheckOptions = z.output<typeof checkOptionsSchema>;

export function lowerNode(call: Declared<NodeKind>, label: string, problems: Problem[], cache: SchemaCache): Draft {
  const reader = new CallReader(call, `${call.kind} ${quote(label)}`, [label], problems);
  const lowerers = { step: lowerStep, check: lowerCheck, approval: lowerApproval, wait: lowerWait, each: lowerEach };
  return lowerers[call.kind](label, reader, cache);
}

function lowerStep(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(stepOptionsSchema);
  const { when, retries, irreversible, suspend, undo, on } = options;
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
      on,
      output: output?.parsed,
      suspend: value && {
        question: suspend.question,
        detail: detail?.parsed,
        value: value.given,
        parsedValue: value.parsed,
        approvers: lowerApprovers(suspend.approvers),
        timeoutMs: suspend.timeout,
      },
    },
    needs: options.needs,
    source: {
      call: reader.call,
      unread: reader.unread,
      schemas: { output, detail, value },
      approvers: suspend?.approvers,
    },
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
  if (options.form && (quorum ?? 1) > 1) reader.conflict('form-quorum', 'form', 'quorum');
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

function lowerWait(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(waitOptionsSchema);
  const { when, until, key, timeout } = options;
  const [kind, other] = (['for', 'until', 'message'] as const).filter((option) => isWritten(reader, options, option));
  if (other) reader.conflict('wait-kinds', other, kind);
  else if (!kind) requireOption(reader, 'for', "expected one of `for`, `until` and `message`, such as for: '5m'");
  else if (kind !== 'message' && (key ?? timeout) !== undefined)
    reader.conflict('wait-message', key ? 'key' : 'timeout');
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
  const maxItems = options.maxItems ?? (typeof over === 'string' ? 1 : over.length);
  return {
    node: { kind: 'each', ...anyNode(label, options), when, over, parsedItem: {}, key, maxItems, concurrency },
    needs: options.needs,
    source: { call: reader.call, unread: reader.unread, schemas: {} },
    members: steps,
  };
}

/** An option that was written wrongly has been reported already. */
function isWritten<Options>(reader: CallReader, options: Options, option: keyof Options & string): boolean {
  return options[option] !== undefined || reader.unread.has(option);
}

function requireOption(reader: CallReader, option: string, help: string): void {
  reader.report(valueInvalid(reader.owner, option, undefined, help), argumentOf(reader.call, 0));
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
