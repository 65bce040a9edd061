import { isGate, isIrreversible } from '../../../schemas/manifest/nodes.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { isOver } from '../../../schemas/run/views.js';
import type { Plan } from '../plan.js';
import { nodeOf, type RunState } from '../state.js';
import { closeFindings, forget, layOut, setStatus, voidNodes } from './nodes.js';
import { repin } from './values.js';

const STATUSES = { 'run-passed': 'passed', 'run-failed': 'failed', 'run-cancelled': 'cancelled' } as const;

export function ended(state: RunState, event: EventOf<keyof typeof STATUSES>): void {
  const status = STATUSES[event.type];
  const failure = event.type === 'run-failed' ? event.failure : undefined;
  const { seq, at } = event;
  state.end = { status, failure, seq, at, isOver: isOver({ status, failures: failure ? [failure] : [] }) };
  state.isJustResolved = false;
  for (const { seq, label } of state.executions.values()) {
    const node = nodeOf(state, label);
    // A running irreversible step is left to finish, and its outcome follows the end in the log.
    if (node.irreversible) continue;
    forget(state, seq);
    if (node.status === 'running') setStatus(state, node, 'pending');
  }
}

export function migrated(state: RunState, event: EventOf<'run-migrated'>, plan: Plan): void {
  voidNodes(state, event);
  repin(state, event, plan);
  for (const node of state.nodes.values()) {
    const declared = plan.graph.find(node.label);
    // A yes that waits to be kept was given under terms that may have changed.
    if (node.status !== 'passed') node.lastYes = undefined;
    if (!declared || !isGate(declared)) closeFindings(node);
    node.irreversible ||= node.current.started && isIrreversible(declared);
    for (const rule of event.revoked) node.current.grants?.delete(rule);
  }
  layOut(state);
}
