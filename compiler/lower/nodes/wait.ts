import { waitOptionsSchema } from '../../../schemas/declaration/options.js';
import { optionsConflict } from '../../diagnostics/catalogue/options.js';
import { argumentOf } from '../../diagnostics/problem.js';
import type { CallReader } from '../call-reader.js';
import { lowerSchema, type SchemaCache } from '../values/value-schema.js';
import { anyNode, type Draft } from './draft.js';

export function lowerWait(label: string, reader: CallReader, cache: SchemaCache): Draft {
  const options = reader.options(waitOptionsSchema);
  const { when, until, key, timeout, senders } = options;
  const kinds = ['for', 'until', 'message'] as const;
  const [kind, other] = kinds.filter((option) => options[option] !== undefined);
  if (other) reader.conflict('wait-kinds', other, kind);
  else if (!kinds.some((option) => reader.isWritten(options, option))) {
    reader.report(optionsConflict(reader.owner, 'wait-nothing'), argumentOf(reader.call, 0));
    reader.unread.add('message');
  } else if (!reader.isWritten(options, 'message') && (key ?? timeout ?? senders) !== undefined)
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
