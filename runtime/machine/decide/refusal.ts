import { isGate } from '../../../schemas/manifest/nodes.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { quoteShort } from '../../../schemas/values/text.js';
import { allFrom, pickable, recipientsOf, scopeOf, targetsOf } from '../lookup.js';
import { isTouched } from '../standing.js';
import type { NodeState, RunState } from '../state.js';
import { kickbacksLeft, routeBudgets } from '../views/budgets.js';
import { voidedWith } from '../views/calls.js';
import { aboutOf } from '../views/subject.js';
import { termsOf } from './approvals.js';
import { openRequest } from './asking.js';
import { closeRequestsOf, failRun } from './ending.js';
import { decline } from './scopes.js';
import { placeOf, type Turn } from './turn.js';

export interface No {
  readonly by: string | null;
  readonly note: string;
  readonly target?: string;
  readonly items?: readonly string[];
}

/** What a no does: it goes back to its target, waits for someone to pay for it, or ends the run or its item. */
export function refuse(turn: Turn, gate: NodeState, { by, note, ...chosen }: No): void {
  const { state } = turn;
  const { label, item } = gate;
  const declared = state.plan.graph.get(label);
  const target = chosen.target ?? targetsOf(state, gate)[0];
  const items = target === undefined ? undefined : keysOf(pickable(state, gate, target), chosen.items);
  turn.emit({ type: 'gate-refused', ...placeOf(gate), by, note, target, items });
  if (!isGate(declared)) throw new Error(`"${label}" is no gate`);
  if (declared.final === 'decline') decline(turn, gate, { by, note });
  else if (target === undefined) failRun(turn, { code: 'refused', label, item, message: note });
  else if (kickbacksLeft(state, gate, recipientsOf(state, gate, { target, items })) > 0) kickBack(turn, gate);
  else if (declared.onExhausted === 'ask') askToPay(turn, gate);
  else if (declared.onExhausted === 'decline') decline(turn, gate, { by, note });
  else exhaust(turn, gate);
}

/** In the order of the list, each once. */
function keysOf(steps: readonly NodeState[] | undefined, chosen: No['items']): string[] | undefined {
  const picked = chosen && new Set(chosen);
  return steps?.flatMap(({ item }) => (item !== undefined && (picked?.has(item) ?? true) ? [item] : []));
}

/** Says why a no at this gate cannot go where it was sent. */
export function wrongRoute(
  state: RunState,
  gate: NodeState,
  { target: chosen, items }: Pick<No, 'target' | 'items'>,
): { path: 'target' | 'items'; message: string } | undefined {
  const targets = targetsOf(state, gate);
  const target = chosen ?? targets[0];
  const path = chosen === undefined ? 'items' : 'target';
  if (chosen === undefined && items === undefined) return undefined;
  if (target === undefined || targets.length === 0)
    return {
      path,
      message: `a no at "${gate.label}" ends ${gate.within ? 'its item or ' : ''}the run, so it takes no ${path}`,
    };
  if (!targets.includes(target))
    return {
      path,
      message: `a no at "${gate.label}" can go to ${targets.map(quoteShort).join(' or ')}, not to ${quoteShort(target)}`,
    };
  if (items === undefined) return undefined;
  const keys = keysOf(pickable(state, gate, target), undefined);
  if (!keys) return { path: 'items', message: `"${target}" is not in an earlier scope, so a no to it picks no items` };
  const known = new Set(keys);
  const stranger = items.find((key) => !known.has(key));
  if (stranger === undefined) return undefined;
  const some = keys.slice(0, 5).map(quoteShort).join(', ') + (keys.length > 5 ? ` and ${keys.length - 5} more` : '');
  return {
    path: 'items',
    message: `${quoteShort(stranger)} ${whyNotPickable(state, target, stranger)}: pick from ${some}`,
  };
}

function whyNotPickable(state: RunState, target: string, key: string): string {
  const scope = state.plan.graph.get(target).scope ?? '';
  const item = scopeOf(state, scope).listed.find((listed) => listed.key === key);
  if (!item) return `is not an item of "${scope}"`;
  return item.declined ? `was declined at "${item.declined.label}", so it cannot be redone` : `skipped "${target}"`;
}

export function askToPay(turn: Turn, gate: NodeState): void {
  const { state } = turn;
  const { label } = gate;
  const { target, items } = waitingRefusal(gate);
  const what = items ? `${items.length} ${items.length === 1 ? 'item' : 'items'}` : 'it';
  const question = `"${label}" said no and has no kickbacks left. Send ${what} back to "${target}" once more?`;
  openRequest(turn, gate, { kind: 'budget', question, about: aboutOf(state, gate), ...termsOf(state, gate) });
}

export function exhaust(turn: Turn, gate: NodeState): void {
  const { label, item } = gate;
  failRun(turn, { code: 'budget-exhausted', label, item, message: waitingRefusal(gate).note });
}

function waitingRefusal({ label, current }: NodeState): EventOf<'gate-refused'> {
  if (!current.refusal) throw new Error(`"${label}" has not said no`);
  return current.refusal;
}

/** Sends back the no that waits at this gate. If a person pays for it, it spends nothing, so it cannot starve another gate. */
export function kickBack(turn: Turn, gate: NodeState, paidBy?: string): void {
  const { state } = turn;
  const { label, item } = gate;
  const { by, note, target, items } = waitingRefusal(gate);
  if (target === undefined) throw new Error(`the no at "${label}" has no target`);
  const steps = recipientsOf(state, gate, { target, items });
  const voided = touchedFrom(state, steps, gate);
  // The compiler rules this out, but only within one version of a workflow.
  const irreversible = voided.find((node) => node.irreversible);
  if (irreversible) {
    const message = `the no at "${label}" would redo "${irreversible.label}", which is irreversible and has started: ${note}`;
    failRun(turn, { code: 'irreversible-rework', label, item, message });
    return;
  }
  const reason = `${by === null ? `"${label}" said no` : `${by} said no at "${label}"`}, and "${target}" is redone`;
  closeRequestsOf(turn, [...voided, ...voidedWith(state, voided)], 'superseded', reason);
  const budgets = new Set(paidBy === undefined ? routeBudgets(state, gate, steps).map(({ on }) => on) : []);
  turn.emit({
    type: 'kickback',
    ...placeOf(gate),
    target,
    items,
    voided: [...new Set(voided.map((node) => node.label))],
    spent: [...budgets].map((on) => (on === 'step' ? 'target' : on)),
    left: kickbacksLeft(state, gate, steps) - (budgets.size > 0 ? 1 : 0),
    paidBy,
  });
}

/**
 * The steps and all downstream of them that has anything to void. Nothing has moved past an untouched node. A no from
 * inside a scope stays in its item: the scope has not passed, so nothing after it has begun. Calls are left
 * out: they go with the step that made them.
 */
function touchedFrom(state: RunState, steps: readonly NodeState[], gate: NodeState): NodeState[] {
  const { graph } = state.plan;
  const reached = new Set(steps);
  for (const node of reached) {
    for (const { label, scope } of graph.children(node.label)) {
      if (gate.within ? scope === undefined : graph.isInTool(label)) continue;
      for (const next of allFrom(state, node, label)) if (next.role === 'work' && isTouched(next)) reached.add(next);
    }
  }
  return [...reached];
}
