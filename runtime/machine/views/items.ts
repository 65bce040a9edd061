import { valueAt } from '../../../schemas/manifest/condition.js';
import type { EachNode } from '../../../schemas/manifest/manifest.js';
import { earlierEachOf } from '../../../schemas/manifest/nodes.js';
import type { Json, JsonObject } from '../../../schemas/values/json.js';
import { keyItems } from '../../../schemas/values/keys.js';
import { membersOf, nodeAt, outputOf, readerAt } from '../lookup.js';
import type { ItemState, NodeState, RunState } from '../state.js';

// The log repeats neither the list of an `each` nor its output. Both are read from values that it has already.

/** The items of an `each` by their keys, or why it cannot start. */
export function listOf(state: RunState, node: NodeState, declared: EachNode): ReadonlyMap<string, Json> | string {
  const { over, key, maxItems } = declared;
  const earlier = earlierEachOf(state.plan.graph, declared);
  if (earlier && nodeAt(state, earlier).status === 'skipped') return new Map();
  const list = typeof over === 'string' ? valueAt(over, readerAt(state, node)) : over;
  const name = typeof over === 'string' ? over : 'its list';
  if (!Array.isArray(list)) return `${name} is ${list === undefined || list === null ? 'missing' : 'not a list'}`;
  if (list.length > maxItems) return `${name} has ${list.length} items, and its maxItems is ${maxItems}`;
  const items = keyItems(list, key);
  return 'fault' in items ? `in ${name}, ${items.fault}` : items;
}

/** Nothing, unless the node is an `each`. */
export function scopeOutput(state: RunState, { label }: NodeState): Json[] | undefined {
  const scope = state.scopes.get(label);
  return scope && state.plan.graph.get(label).kind === 'each'
    ? scope.listed.map((item) => resultOf(state, item))
    : undefined;
}

function resultOf(state: RunState, item: ItemState): JsonObject {
  const { key, value, declined } = item;
  if (declined) return { key, item: value, status: 'declined', by: declined.by, note: declined.note };
  return { key, item: value, status: 'passed', outputs: outputsOfItem(state, item) };
}

export function outputsOfItem(state: RunState, item: ItemState): JsonObject {
  const outputs: JsonObject = {};
  for (const node of membersOf(state, item)) {
    const output = outputOf(node);
    if (output !== undefined) outputs[node.label] = output;
  }
  return outputs;
}
