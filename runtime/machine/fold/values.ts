import type { EventOf } from '../../../schemas/run/events.js';
import { isJsonObject, type Json } from '../../../schemas/values/json.js';
import { nodeAt, scopeOf } from '../lookup.js';
import type { Plan } from '../plan.js';
import type { NodeState, RunState } from '../state.js';
import { restateCalls } from './calls.js';
import { restateScopes } from './scopes.js';

/** Pins the run to another manifest, with its values as that manifest's schemas have them. */
export function repin(
  state: RunState,
  { seq, filled = [] }: EventOf<'run-updated' | 'run-migrated'>,
  plan: Plan,
): void {
  state.plan = plan;
  state.valueSeq = seq;
  state.parsedUnder.clear();
  for (const { part, reply = 0, sent, value, ...place } of filled) {
    if (part === 'input') state.input = value;
    else if (part === 'value') Object.assign(nodeAt(state, place).current.replies[reply] ?? {}, { value });
    else if (part === 'call') Object.assign(scopeOf(state, place.label).items.get(place.item ?? '') ?? {}, { value });
    else if (sent !== undefined) restateMessage(state, sent, value);
    else restate(nodeAt(state, place), seq, part, value);
  }
  if (filled.length === 0) return;
  restateScopes(state);
  restateCalls(state);
}

/** A message that no longer fits, and was let go by a migration, has no value. */
function restateMessage({ mailboxes }: RunState, sent: number, value: Json | undefined): void {
  for (const { unused } of mailboxes.values()) {
    if (value === undefined) unused.delete(sent);
    else Object.assign(unused.get(sent) ?? {}, { value });
  }
}

function restate(node: NodeState, seq: number, part: 'output' | 'form' | 'message', value: Json | undefined): void {
  if (part !== 'form') node.previous = value;
  else if (isJsonObject(node.previous) && value !== undefined) node.previous = { ...node.previous, form: value };
  if (node.status === 'passed') node.results.push({ seq, output: node.previous });
}
