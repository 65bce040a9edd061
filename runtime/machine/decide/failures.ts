import { retriesOf } from '../../../schemas/manifest/nodes.js';
import type { Failed } from '../commands.js';
import type { NodeState } from '../state.js';
import { placeOf, type Turn } from './turn.js';

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 60_000;

/** Fails an attempt, and says when the next one is due if there is to be one. */
export function fail(turn: Turn, node: NodeState, failure: Failed): void {
  const { label, current, irreversible } = node;
  const { code, message, causes, stack, noEffect, retry } = failure;
  const retries = irreversible || retry === false ? 0 : retriesOf(turn.state.plan.graph.get(label));
  const backoff = retry || Math.min(FIRST_BACKOFF_MS * 2 ** current.failedAttempts, LONGEST_BACKOFF_MS);
  const retryAt = current.failedAttempts < retries ? turn.after(backoff) : undefined;
  const returned = irreversible ? failure.returned : undefined;
  const attempt = { ...placeOf(node), code, message, causes, stack, retryAt };
  turn.emit(
    node.undoes ? { type: 'undo-failed', ...attempt } : { type: 'node-failed', ...attempt, noEffect, returned },
  );
}
