import type { EachNode } from '../../../schemas/manifest/manifest.js';
import type { Decline } from '../../../schemas/run/events.js';
import { membersOf } from '../lookup.js';
import type { NodeState } from '../state.js';
import { listOf } from '../views/items.js';
import { closeRequestsOf, endRun } from './ending.js';
import { admit, logViolations } from './rules.js';
import { placeOf, type Turn } from './turn.js';

/** An `each` is ready twice in a round: to start its items, and to pass once they have all ended. */
export function advanceEach(turn: Turn, node: NodeState, declared: EachNode): void {
  const place = placeOf(node);
  if (node.current.started) {
    turn.emit({ type: 'node-passed', ...place });
    return;
  }
  const list = listOf(turn.state, node, declared);
  if (typeof list === 'string') {
    turn.emit({
      type: 'node-failed',
      ...place,
      code: 'list-invalid',
      message: `"${node.label}" did not start: ${list}`,
    });
  } else if (list.size === 0) turn.emit({ type: 'node-skipped', ...place });
  else if (admit(turn, node)) {
    logViolations(turn, node);
    turn.emit({ type: 'each-started', ...place, items: list.size });
  }
}

/** A no that is an ordinary end: of the gate's item if it is in a scope, and otherwise of the run. */
export function decline(turn: Turn, { label, within }: NodeState, { by, note }: Omit<Decline, 'label'>): void {
  if (!within) {
    endRun(turn, { status: 'declined', declined: { label, by, note } });
    return;
  }
  closeRequestsOf(turn, membersOf(turn.state, within), 'cancelled', 'its item was declined');
  turn.emit({ type: 'item-declined', label, item: within.key, by, note });
}
