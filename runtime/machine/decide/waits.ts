import { splitKey, valueAt } from '../../../schemas/manifest/condition.js';
import type { WaitNode } from '../../../schemas/manifest/manifest.js';
import { keyOf, whyNoKey } from '../../../schemas/values/keys.js';
import { quoteShort } from '../../../schemas/values/text.js';
import { timeOf } from '../../../schemas/values/time.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { findFrom, idOf, readerAt } from '../lookup.js';
import { isClosed } from '../standing.js';
import type { NodeState, RunState } from '../state.js';
import { endedError } from './ending.js';
import { placeOf, type Turn } from './turn.js';

export function startWait(turn: Turn, node: NodeState, declared: WaitNode): void {
  const terms = termsOf(turn, node, declared);
  if (typeof terms === 'string') {
    const message = `"${node.label}" cannot wait: ${terms}`;
    turn.emit({ type: 'node-failed', ...placeOf(node), code: 'wait-invalid', message });
    return;
  }
  turn.emit({ type: 'wait-started', ...placeOf(node), ...terms });
  if (terms.until === undefined) takeMessage(turn, node);
  else if (Date.parse(terms.until) <= turn.context.now) endWait(turn, node);
}

function termsOf(
  turn: Turn,
  node: NodeState,
  { forMs, until, key, timeoutMs }: WaitNode,
): { until?: string; key?: string; expiresAt?: string } | string {
  const read = readerAt(turn.state, node);
  // It counts from when the node became ready, not from when a driver came by.
  if (forMs !== undefined) return { until: new Date(Date.parse(node.readyAt ?? turn.after(0)) + forMs).toISOString() };
  if (until !== undefined) {
    const value = valueAt(until, read);
    const time = timeOf(value);
    if (time !== undefined) return { until: time };
    if (value === undefined || value === null) return `${until} is missing`;
    return `${until} is ${JSON.stringify(value).slice(0, 80)}, and not an ISO time with its zone, such as "2030-01-31T09:00:00Z"`;
  }
  const expiresAt = timeoutMs === undefined ? undefined : turn.after(timeoutMs);
  if (key === undefined) return { expiresAt };
  const value = valueAt(key, read);
  return keyOf(value) === undefined ? `its key, ${key}, ${whyNoKey(value)}` : { key: keyOf(value), expiresAt };
}

/** The time has come, or the message has not. */
export function endWait(turn: Turn, node: NodeState): void {
  const { expiresAt } = node.current.wait ?? {};
  const message = `no message came for "${node.label}" by its deadline, ${expiresAt}`;
  if (expiresAt === undefined) turn.emit({ type: 'node-passed', ...placeOf(node) });
  else turn.emit({ type: 'node-failed', ...placeOf(node), code: 'timed-out', message });
}

/** Whether this id has been sent already. Throws if the run takes no message. */
export function isRepeatedMessage(
  state: RunState,
  { label, id, key }: Pick<CommandOf<'send'>, 'label' | 'id' | 'key'>,
): boolean {
  const earlier = id === undefined ? undefined : state.messageIds.get(idOf({ label, item: id }));
  if (earlier && earlier.key !== key) {
    const message = `the id ${JSON.stringify(id)} has been used for a message to "${label}" with another key: give each message its own`;
    throw new RemandError('message-invalid', message);
  }
  if (earlier) return true;
  if (isClosed(state)) throw endedError(state, 'sent a message');
  const { graph } = state.plan;
  const declared = graph.find(label);
  if (declared?.kind !== 'wait' || !declared.message) {
    const waits = graph.sorted.filter((node) => node.kind === 'wait' && node.message).map((node) => `"${node.label}"`);
    const help = waits.length > 0 ? `send it to ${waits.join(' or ')}` : 'none of its nodes takes one';
    const message = `run ${state.started.runId} takes no message at ${quoteShort(label)}: ${help}`;
    throw new RemandError('message-invalid', message);
  }
  if ((declared.key === undefined) === (key === undefined)) return false;
  const message = key === undefined ? `needs a key, which must be the value of ${declared.key}` : 'takes no key';
  const issues = [{ path: 'key', message }];
  throw new RemandError('message-invalid', `key: a message to "${label}" ${message}`, { issues });
}

export function send(turn: Turn, command: CommandOf<'send'>): void {
  const { state } = turn;
  const { label, value, id, key, by } = command;
  if (isRepeatedMessage(state, command)) return;
  turn.emit({ type: 'message-received', label, value, id, key, by });
  const [waiting] = state.mailboxes.get(idOf({ label, item: key }))?.waiting ?? [];
  if (waiting) takeMessage(turn, waiting);
}

/**
 * A message from before the wait, the source of its key or its scope was voided was meant for that round, even if the
 * next has the same key.
 */
function takeMessage(turn: Turn, node: NodeState): void {
  const { state } = turn;
  const declared = state.plan.graph.get(node.label);
  const key = declared.kind === 'wait' ? declared.key : undefined;
  const source = key === undefined ? undefined : findFrom(state, node, splitKey(key).source);
  const voidedSeq = Math.max(node.voidedSeq, source?.voidedSeq ?? 0, node.within?.scope.node.voidedSeq ?? 0);
  for (const [seq, { value }] of node.mailbox?.unused ?? []) {
    if (seq < voidedSeq) continue;
    turn.emit({ type: 'node-passed', ...placeOf(node), output: value, message: seq });
    return;
  }
}
