import type { Call, CallResult, Request } from '../../../schemas/run/views.js';
import { idOf, membersOf } from '../lookup.js';
import type { CallState, ItemState, NodeState, RoundState, RunState, ScopeState } from '../state.js';
import { outputsOfItem } from './items.js';

// A call of a tool is an item of a scope. One in which an irreversible step has started outlives its round, as a fact.

const EARLIER_CALLS_SHOWN = 20;

export function findCall(calls: RoundState['calls'], tool: string, key: string): CallState | undefined {
  return calls?.get(idOf({ label: tool, item: key }));
}

export function resultOfCall(state: RunState, item: ItemState): CallResult {
  const { declined } = item;
  if (declined) return { status: 'declined', by: declined.by, note: declined.note };
  return { status: 'passed', outputs: outputsOfItem(state, item) };
}

export function hasActed(state: RunState, item: ItemState): boolean {
  return membersOf(state, item).some(({ irreversible }) => irreversible);
}

/** The calls that a tool has had in its caller's current round. */
export function callsOfRound({ listed, tool }: ScopeState): ItemState[] {
  return listed.slice(tool?.facts.length);
}

/** The nodes in calls that are voided together with these. */
export function voidedWith(state: RunState, nodes: readonly NodeState[]): NodeState[] {
  const calls = nodes.flatMap(({ tools }) => tools.flatMap(callsOfRound));
  return calls.filter((item) => !hasActed(state, item)).flatMap((item) => membersOf(state, item));
}

/** Whether an open call will get further without a person, a timer or a retry. */
export function isMoving(state: RunState, { item }: CallState, isDriven: boolean): boolean {
  const moves = (node: NodeState | undefined): boolean =>
    node !== undefined && (node.status === 'running' || node.draining > 0 || (isDriven && node.readyAt !== undefined));
  return item !== undefined && membersOf(state, item).some((node) => moves(node) || moves(node.undo));
}

/**
 * After a kickback, a model may ask again for what it has had, in other words. A person must see that,
 * so no approval is waived then, and no yes is kept from an earlier call.
 */
export function followsFact({ within }: NodeState): boolean {
  const [first] = within?.scope.tool?.facts ?? [];
  return (first?.call?.made.round ?? Number.POSITIVE_INFINITY) < (within?.call?.made.round ?? 0);
}

export function factsOf({ tools }: NodeState): Call[] {
  return tools.flatMap(({ tool }) => tool?.facts.flatMap(viewCall) ?? []);
}

/** What a person who is asked about this call is shown of the others. */
export function callsBefore(item: ItemState): Call[] {
  const { scope, call, isListed } = item;
  const facts = scope.tool?.facts ?? [];
  const isEarlier = (fact: ItemState): boolean => (fact.call?.made.seq ?? 0) < (call?.made.seq ?? 0);
  const end = isListed && !item.outside ? (call?.position ?? 0) : 0;
  const recent = scope.listed.slice(Math.max(facts.length, end - EARLIER_CALLS_SHOWN), end);
  return [...facts.filter(isEarlier), ...recent].flatMap(viewCall);
}

/** The calls that would outlive a kickback to any of these targets, oldest first for each tool. */
export function irreversibleCallsFrom(state: RunState, targets: readonly string[]): Request['irreversibleCalls'] {
  const isVoided = ({ label }: NodeState): boolean =>
    targets.some((target) => target === label || state.plan.graph.isUpstream(target, label));
  const calls = (targets.length > 0 ? [...state.scopes.values()] : [])
    .flatMap(({ node, tool, listed }) => (tool && node.role === 'tool' && isVoided(tool.caller) ? listed : []))
    .filter((item) => hasActed(state, item))
    .flatMap(viewCall)
    // A result or a note may hold what was meant for the approvers of the call alone.
    .map(({ tool, key, round, input, status }) => ({ tool, key, round, input, status }));
  return calls.length > 0 ? calls : undefined;
}

function viewCall({ key, value, call, outside }: ItemState): Call[] {
  if (!call) return [];
  const { label: tool, round } = call.made;
  const about = { tool, key, round, input: value, fact: outside !== undefined };
  const result = call.ended?.result;
  return [
    result?.status === 'passed' || result?.status === 'declined'
      ? { ...about, ...result }
      : { ...about, status: 'open' },
  ];
}
