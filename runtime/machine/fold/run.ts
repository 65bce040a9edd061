import type { EventOf, Failure } from '../../../schemas/run/events.js';
import { isIrreversible, type Plan } from '../plan.js';
import { nodeOf, type RunState } from '../state.js';
import { closeFindings, forget, layOut, setStatus, voidNodes } from './nodes.js';

export function nodeFailures(state: RunState): Failure[] {
  return [...state.failed].flatMap((node) => node.current.failure ?? []);
}

export function ended(state: RunState, event: EventOf<'run-passed' | 'run-failed' | 'run-cancelled'>): void {
  const fatal = event.type === 'run-failed' && event.failure ? [event.failure] : [];
  state.end = {
    status: event.type === 'run-passed' ? 'passed' : event.type === 'run-failed' ? 'failed' : 'cancelled',
    retryable: event.type === 'run-failed' && fatal.length === 0,
    failures: [...fatal, ...nodeFailures(state)],
  };
  for (const { seq, label } of state.executions.values()) {
    const node = nodeOf(state, label);
    // A running irreversible step is left to finish, and its outcome follows the end in the log.
    if (node.irreversible) continue;
    forget(state, seq);
    if (node.status === 'running') setStatus(state, node, 'pending');
  }
}

export function retried(state: RunState, event: EventOf<'run-retried'>): void {
  state.end = undefined;
  for (const label of event.labels) {
    const node = nodeOf(state, label);
    node.current.failedAttempts = 0;
    setStatus(state, node, 'pending');
  }
}

export function migrated(state: RunState, event: EventOf<'run-migrated'>, plan: Plan): void {
  voidNodes(state, event);
  state.plan = plan;
  for (const node of state.nodes.values()) {
    const declared = plan.graph.find(node.label);
    // A yes that waits to be kept was given under terms that may have changed.
    if (node.status !== 'passed') node.lastYes = undefined;
    if (!declared || declared.kind === 'step') closeFindings(node);
    node.irreversible ||= node.current.started && isIrreversible(declared);
    for (const rule of event.revoked) node.current.grants?.delete(rule);
  }
  layOut(state);
}
