import type { EventOf } from '../../../schemas/run/events.js';
import { membersOf, nodeAt, scopeOf } from '../lookup.js';
import type { RunState, ScopeState } from '../state.js';
import { listOf, scopeOutput } from '../views/items.js';
import { markStarted } from './executions.js';
import { listItem, updateScope } from './readiness.js';
import { stopNodes } from './rounds.js';

export function eachStarted(state: RunState, event: EventOf<'each-started'>): void {
  const scope = scopeOf(state, event.label);
  const declared = state.plan.graph.get(event.label);
  const list = declared.kind === 'each' ? listOf(state, scope.node, declared) : 'it is no each';
  if (typeof list === 'string') throw new Error(`"${event.label}" cannot have started: ${list}`);
  unlist(scope);
  markStarted(state, scope.node);
  for (const [key, value] of list) listItem(state, scope, key, value);
  updateScope(state, scope);
}

export function unlist(scope: ScopeState | undefined): void {
  for (const item of scope?.listed.splice(0) ?? []) item.isListed = false;
}

export function itemDeclined(state: RunState, event: EventOf<'item-declined'>): void {
  const { label, by, note } = event;
  const { within } = nodeAt(state, event);
  if (!within) throw new Error(`"${label}" is in no scope`);
  within.declined = { label, by, note };
  stopNodes(state, membersOf(state, within), 'declined');
}

/** Stored values have gained defaults, so the items and outputs that were read from them are read again. */
export function restateScopes(state: RunState): void {
  for (const declared of state.plan.graph.sorted) {
    const scope = state.scopes.get(declared.label);
    if (!scope || declared.kind !== 'each') continue;
    const list = listOf(state, scope.node, declared);
    if (typeof list !== 'string') for (const item of scope.listed) item.value = list.get(item.key) ?? item.value;
    const { node } = scope;
    if (node.status === 'passed') node.results.push({ seq: state.seq, output: scopeOutput(state, node) });
  }
}
