import type { z } from 'zod';
import { noInputSchema } from '../../../schemas/declaration/calls.js';
import { eachOptionsSchema, toolOptionsSchema } from '../../../schemas/declaration/options.js';
import type { Json } from '../../../schemas/values/json.js';
import { keyItems } from '../../../schemas/values/keys.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { valueInvalid } from '../../diagnostics/catalogue/options.js';
import { listKeyInvalid, listTooLong } from '../../diagnostics/catalogue/scopes.js';
import { argumentOf, keyOf, optionOf } from '../../diagnostics/problem.js';
import type { CallReader } from '../call-reader.js';
import { lowerSchema, type SchemaCache } from '../values/value-schema.js';
import { anyNode, type Draft, type Position } from './draft.js';

type EachOptions = z.output<typeof eachOptionsSchema>;

/** The shape of its items is filled in once all that its list may come from has been read. */
export function lowerEach(label: string, reader: CallReader): Draft {
  const options = reader.options(eachOptionsSchema);
  const { when, over = [], key, concurrency, steps } = options;
  if (!reader.isWritten(options, 'over'))
    reader.reportMissing('over', "expected a list, or a path such as over: 'plan.files'");
  if (typeof over === 'string' && !reader.isWritten(options, 'maxItems'))
    reader.reportMissing('maxItems', 'expected the most items that a run may have, such as maxItems: 100');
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

export function lowerTool(label: string, reader: CallReader, cache: SchemaCache, { caller = '' }: Position): Draft {
  const options = reader.options(toolOptionsSchema);
  const { maxCalls = 1, steps } = options;
  if (!reader.isWritten(options, 'maxCalls'))
    reader.reportMissing('maxCalls', 'expected how often a run may call it, such as maxCalls: 10');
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
