import type { EventOf } from '../../../schemas/run/events.js';
import { isJsonObject, type Json } from '../../../schemas/values/json.js';
import type { Plan } from '../plan.js';
import { type NodeState, nodeOf, type RunState } from '../state.js';

/** Pins the run to another manifest, with its values as that manifest's schemas have them. */
export function repin(
  state: RunState,
  { seq, filled = [] }: EventOf<'run-updated' | 'run-migrated'>,
  plan: Plan,
): void {
  state.plan = plan;
  state.valueSeq = seq;
  state.parsedUnder.clear();
  for (const { label, part, reply = 0, value } of filled) {
    if (part === 'input') state.input = value;
    else if (part === 'value') Object.assign(nodeOf(state, label).current.replies[reply] ?? {}, { value });
    else restate(nodeOf(state, label), seq, part, value);
  }
}

function restate(node: NodeState, seq: number, part: 'output' | 'form', value: Json | undefined): void {
  if (part === 'output') node.previous = value;
  else if (isJsonObject(node.previous) && value !== undefined) node.previous = { ...node.previous, form: value };
  if (node.status === 'passed') node.results.push({ seq, output: node.previous });
}
