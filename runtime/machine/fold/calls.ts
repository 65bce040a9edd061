import type { EventOf } from '../../../schemas/run/events.js';
import type { CallResult } from '../../../schemas/run/views.js';
import { allFrom, idOf, membersOf, nodeAt, scopeOf, undoAt } from '../lookup.js';
import type { CallState, ItemState, NodeState, RunState, ScopeState, ToolState } from '../state.js';
import { callsOfRound, hasActed, resultOfCall } from '../views/calls.js';
import { pastReturn } from '../views/undos.js';
import { forget } from './executions.js';
import { listItem, refresh, setStatus } from './readiness.js';

// What a handler stores while it runs. Each of these is progress, so the crashes before it are not held against it.

export function onceStored(state: RunState, event: EventOf<'once-stored'>): void {
  const { current } = event.undo ? undoAt(state, event) : nodeAt(state, event);
  current.onces = (current.onces ?? new Map<string, EventOf<'once-stored'>>()).set(event.key, event);
  current.crashes = 0;
}

export function callStarted(state: RunState, event: EventOf<'call-started'>): void {
  const scope = scopeOf(state, event.label);
  const tool = toolOf(scope);
  const position = scope.listed.length;
  const item = listItem(state, scope, event.item, event.input, (listed) => ({ made: event, item: listed, position }));
  if (item.call) remember(tool, item.call);
  tool.spent++;
  tool.open.add(item);
  state.finishingCalls.add(item);
  state.valueSeq = event.seq;
}

export function callSkipped(state: RunState, event: EventOf<'call-skipped'>): void {
  const { seq, label, status, note, fact = '' } = event;
  const scope = scopeOf(state, label);
  const tool = toolOf(scope);
  const result: CallResult | undefined =
    status === 'repeated' ? scope.items.get(fact)?.call?.ended?.result : { status, note };
  if (!result) throw new Error(`"${label}" has no fact that has ended under that key`);
  remember(tool, { made: event, position: scope.listed.length, ended: { seq, result } });
  if (status === 'invalid') tool.spent++;
  else tool.caller.current.unspentCalls = (tool.caller.current.unspentCalls ?? 0) + 1;
}

function remember({ caller: { current } }: ToolState, call: CallState): void {
  const { label, key } = call.made;
  current.calls = (current.calls ?? new Map<string, CallState>()).set(idOf({ label, item: key }), call);
  current.crashes = 0;
}

export function callEnded(state: RunState, { seq, label, item: key }: EventOf<'call-ended'>): void {
  const scope = scopeOf(state, label);
  const { caller, open } = toolOf(scope);
  const item = scope.items.get(key);
  if (!item?.call || !open.delete(item)) throw new Error(`"${label}" has no such open call`);
  item.call.ended = { seq, result: resultOfCall(state, item) };
  caller.current.callEndedSeq = seq;
  if (caller.current.isLetGo && caller.status === 'waiting') resume(state, caller);
  else refresh(state, caller);
}

export function letGo(state: RunState, event: EventOf<'node-let-go'>): void {
  const node = nodeAt(state, event);
  forget(state, node.current.execution);
  Object.assign(node.current, { isLetGo: true, crashes: 0 });
  if (event.resumes) resume(state, node);
  else setStatus(state, node, 'waiting');
}

function resume(state: RunState, caller: NodeState): void {
  caller.current.resuming = true;
  setStatus(state, caller, 'pending');
}

/** Takes the calls of a round that is being voided off their lists, but for its facts. Call it while the round stands. */
export function voidCalls(state: RunState, caller: NodeState): void {
  for (const scope of caller.tools) {
    const { facts, open } = toolOf(scope);
    let outside: ItemState['outside'];
    for (const item of callsOfRound(scope)) {
      if (hasActed(state, item)) {
        outside ??= copyOutside(state, scope);
        keepAsFact(state, item, outside);
        facts.push(item);
      } else {
        Object.assign(item, { isListed: false, declined: undefined });
        open.delete(item);
        for (const node of membersOf(state, item)) refresh(state, node);
      }
    }
    scope.listed = [...facts];
  }
}

function keepAsFact(state: RunState, item: ItemState, outside: ItemState['outside']): void {
  const acted = membersOf(state, item).filter(({ irreversible }) => irreversible);
  for (const node of pastReturn(state, acted, () => true)) if (node.within !== item) node.current.isUndone = true;
  item.outside = outside;
}

/** Voiding replaces a node's round whole, so a shallow copy keeps it. */
function copyOutside(state: RunState, { node }: ScopeState): Map<string, NodeState> {
  const upstream = state.plan.graph
    .ancestors(node.label)
    .filter(({ scope }) => scope !== node.label)
    .flatMap(({ label }) => allFrom(state, undefined, label))
    .filter(({ within }) => within?.isListed ?? true);
  return new Map(
    upstream.map((original) => {
      const { id, results, within } = original;
      return [id, { ...original, results: [...results], within: within && { ...within } }];
    }),
  );
}

/** Stored values have gained defaults, so the results that were read from them are read again. */
export function restateCalls(state: RunState): void {
  for (const { tool, listed } of state.scopes.values())
    for (const item of tool ? listed : []) if (item.call?.ended) item.call.ended.result = resultOfCall(state, item);
}

function toolOf({ tool, node }: ScopeState): ToolState {
  if (!tool) throw new Error(`"${node.label}" is no tool`);
  return tool;
}
