import type { z } from 'zod';
import type { Declared } from '../../schemas/declaration/calls.js';
import { approvalOptionsSchema, checkOptionsSchema, stepOptionsSchema } from '../../schemas/declaration/options.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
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
}

type CheckOptions = z.output<typeof checkOptionsSchema>;

export function lowerNode(call: Declared<NodeKind>, label: string, problems: Problem[], cache: SchemaCache): Draft {
  const reader = new CallReader(call, `${call.kind} ${quote(label)}`, [label], problems);
  return { step: lowerStep, check: lowerCheck, approval: lowerApproval }[call.kind](label, reader, cache);
}

function lowerStep(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(stepOptionsSchema);
  const { when, retries, irreversible, suspend } = options;
  if (irreversible && retries) reader.conflict('irreversible-retries', 'retries', 'irreversible');
  if (irreversible && suspend) reader.conflict('irreversible-suspend', 'suspend', 'irreversible');
  const output = options.output && lowerSchema(options.output, ['output'], reader, cache);
  const detail = suspend?.detail && lowerSchema(suspend.detail, ['suspend', 'detail'], reader, cache);
  const value = suspend && lowerSchema(suspend.value, ['suspend', 'value'], reader, cache);
  return {
    node: {
      kind: 'step',
      ...anyNode(label, options),
      when,
      retries,
      irreversible,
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
  const lacks = (option: keyof typeof options): boolean => options[option] === undefined && !reader.unread.has(option);
  if (lacks('question')) {
    const help = "expected what the person is asked, such as question: 'Ship this change?'";
    reader.report(valueInvalid(reader.owner, 'question', undefined, help), argumentOf(reader.call, 0));
  }
  if (options.form && (quorum ?? 1) > 1) reader.conflict('form-quorum', 'form', 'quorum');
  if (onTimeout && lacks('timeout')) reader.conflict('onTimeout-alone', 'onTimeout');
  if (keepIfUnchanged && lacks('about')) reader.conflict('keepIfUnchanged-alone', 'keepIfUnchanged');
  const form = options.form && lowerSchema(options.form, ['form'], reader, cache);
  return {
    node: {
      kind: 'approval',
      ...anyNode(label, options),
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

function anyNode(
  label: string,
  { tags, description, maxKickbacks, timeout }: CheckOptions,
): Pick<ManifestNode, 'label' | 'needs' | 'maxRounds' | 'tags' | 'description' | 'maxKickbacks' | 'timeoutMs'> {
  return { label, needs: [], maxRounds: null, tags, description, maxKickbacks, timeoutMs: timeout };
}

function anyGate(
  { target, final, onExhausted }: CheckOptions,
  reader: CallReader,
): { targets: string[]; onExhausted: CheckOptions['onExhausted'] } {
  if (final && target !== undefined) reader.conflict('final-target', 'target', 'final');
  else if (final && onExhausted) reader.conflict('final-onExhausted', 'onExhausted', 'final');
  return { targets: final ? [] : (listOf(target) ?? []), onExhausted };
}

function listOf(labels: string | readonly string[] | undefined): string[] | undefined {
  return labels === undefined ? undefined : [...new Set([labels].flat())];
}
