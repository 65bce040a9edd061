import type { z } from 'zod';
import { approvalOptionsSchema, checkOptionsSchema } from '../../../schemas/declaration/options.js';
import type { GateNode } from '../../../schemas/manifest/manifest.js';
import { isGroup } from '../../../schemas/manifest/people.js';
import type { CallReader } from '../call-reader.js';
import { lowerApprovers } from '../lowered.js';
import { lowerSchema, type SchemaCache } from '../values/value-schema.js';
import { anyNode, type CheckOptions, type Draft, limitsOf } from './draft.js';

export function lowerCheck(label: string, reader: CallReader): Draft {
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

export function lowerApproval(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(approvalOptionsSchema);
  const { question, waiveWhen, approvers, quorum, excludeStarter, onTimeout, escalate, keepIfUnchanged } = options;
  const lacks = (option: keyof typeof options): boolean => !reader.isWritten(options, option);
  if (lacks('question'))
    reader.reportMissing('question', "expected what the person is asked, such as question: 'Ship this change?'");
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
