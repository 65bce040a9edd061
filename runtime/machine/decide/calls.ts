import { same } from '../../../schemas/values/json.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { quoteShort } from '../../../schemas/values/text.js';
import type { CommandOf, Failed } from '../commands.js';
import { isClosed } from '../standing.js';
import type { NodeState, RunState, ScopeState } from '../state.js';
import { findCall } from '../views/calls.js';
import { fail } from './failures.js';
import { placeOf, type Turn } from './turn.js';

// What a handler asks for while it runs. A command of one that no longer counts is ignored, and so is one that has been
// taken before. When a handler breaks the rules of calls, its step fails here, where no `catch` can reach it.

/** Beyond `maxCalls`, the exhausted and repeated calls of one round. A model that makes several at once has had no warning. */
const MOST_UNSPENT_CALLS = 100;

export function storeOnce(turn: Turn, { execution, key, value }: CommandOf<'once'>): void {
  const node = runningNode(turn.state, execution);
  if (!node || node.current.onces?.has(key)) return;
  if ((node.current.onces?.size ?? 0) < LIMITS.onces) {
    turn.emit({ type: 'once-stored', ...placeOf(node), key, value, undo: node.undoes && true });
    return;
  }
  stop(turn, node, 'once-limit', `went past the limit of ${LIMITS.onces} results of once() in a round`);
}

export function call(
  turn: Turn,
  { execution, tool: label, key, givenDigest, parsed, wasTold }: CommandOf<'call'>,
): void {
  const { state } = turn;
  const caller = runningNode(state, execution);
  if (!caller) return;
  const declared = state.plan.graph.find(label);
  const scope = caller.tools.find(({ node }) => node.label === label);
  if (declared?.kind !== 'tool' || !scope?.tool) {
    stop(turn, caller, 'call-mismatch', `called "${label}", which is no longer one of its tools`);
    return;
  }
  const known = findCall(caller.current.calls, label, key);
  if (known) {
    if (known.made.givenDigest === givenDigest) return;
    const help = 'Give each call its own key, and make whatever decides the input inside once()';
    stop(
      turn,
      caller,
      'call-mismatch',
      `called "${label}" with the key ${quoteShort(key)} again, with another input. ${help}`,
    );
    return;
  }
  const made = { label, caller: caller.label, round: caller.round, key, givenDigest };
  const fact = scope.tool.facts.find(
    ({ call, value }) => call?.made.givenDigest === givenDigest || ('input' in parsed && same(value, parsed.input)),
  );
  if (!fact && scope.tool.spent < declared.maxCalls) {
    if ('problem' in parsed) turn.emit({ type: 'call-skipped', ...made, status: 'invalid', note: parsed.problem });
    else turn.emit({ type: 'call-started', ...made, item: freeKey(scope, key, caller.round), input: parsed.input });
    return;
  }
  const limit = `"${label}" may be called ${declared.maxCalls === 1 ? 'once' : `${declared.maxCalls} times`} in a run`;
  const facts = caller.tools.reduce((count, { tool }) => count + (tool?.facts.length ?? 0), 0);
  if ((wasTold && !fact) || (caller.current.unspentCalls ?? 0) >= MOST_UNSPENT_CALLS + facts)
    stop(turn, caller, 'calls-exhausted', `went on making calls that start nothing: ${limit}`);
  else if (fact) {
    const note = `"${label}" had this input in round ${fact.call?.made.round}, and is not run for it again`;
    turn.emit({ type: 'call-skipped', ...made, status: 'repeated', note, fact: fact.key });
  } else turn.emit({ type: 'call-skipped', ...made, status: 'exhausted', note: `${limit}. Do not call it again.` });
}

/** A fact keeps its item for good, so a later call with its key gets another. */
function freeKey({ items }: ScopeState, key: string, round: number): string {
  let free = key;
  while (items.get(free)?.isListed) free = `${free}#${round}`;
  return free;
}

/** Ends the calls that have nothing left to do. */
export function endCalls(turn: Turn): void {
  const { state } = turn;
  if (state.finishingCalls.size === 0) return;
  for (const item of state.finishingCalls) {
    state.finishingCalls.delete(item);
    const { scope, key, unfinished, declined } = item;
    if (unfinished > 0 || !scope.tool?.open.has(item) || isClosed(state)) continue;
    turn.emit({ type: 'call-ended', label: scope.node.label, item: key, status: declined ? 'declined' : 'passed' });
  }
}

/** `seen` is the length of the log when the handler was last told of its calls. */
export function letGo(turn: Turn, node: NodeState, seen: number): void {
  const resumes = (node.current.callEndedSeq ?? 0) > seen || !hasOpenCalls(node) || undefined;
  turn.emit({ type: 'node-let-go', ...placeOf(node), resumes });
}

export function hasOpenCalls({ tools }: NodeState): boolean {
  return tools.some(({ tool }) => tool !== undefined && tool.open.size > 0);
}

export function failWithOpenCalls(turn: Turn, node: NodeState): void {
  stop(
    turn,
    node,
    'calls-open',
    'returned while some of its calls were open. Await every call, each time that it runs',
  );
}

function runningNode({ executions, draining }: RunState, seq: number): NodeState | undefined {
  const execution = executions.get(seq);
  return execution && !draining.has(execution) ? execution.node : undefined;
}

/** Another attempt would find the same results and do the same, so none is made unless someone asks. */
function stop(turn: Turn, node: NodeState, code: Failed['code'], what: string): void {
  fail(turn, node, { code, message: `"${node.label}" ${what}`, retry: false });
}
