import { stepOptionsSchema } from '../../../schemas/declaration/options.js';
import { endingSchema } from '../../../schemas/manifest/manifest.js';
import type { CallReader } from '../call-reader.js';
import { lowerApprovers } from '../lowered.js';
import { lowerSchema, type SchemaCache } from '../values/value-schema.js';
import { anyNode, type Draft, limitsOf, type Position } from './draft.js';

export function lowerStep(
  label: string,
  reader: CallReader,
  cache: SchemaCache,
  { isFinally, scope }: Position,
): Draft {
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
