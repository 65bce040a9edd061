import type { EventOf, Failure, Place } from '../../../schemas/run/events.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { nodeAt } from '../lookup.js';
import { hasWorkLeft, isClosed, isDone, isInDoubt, isWaiting } from '../standing.js';
import type { NodeState, RequestState, RunOutcome, RunState } from '../state.js';
import { finallySteps, needsCleanup, toUndo } from '../views/undos.js';
import { withoutUndefined } from '../without-undefined.js';
import type { Turn } from './turn.js';

// A run that ends for good, with undos or `finally` steps to run, is first "ending": its work stops, the scheduler
// runs those, and `conclude` then gives it its status. With none to run, it has that status at once.

type ClosedState = EventOf<'request-closed'>['state'];

export function closeRequest(turn: Turn, request: RequestState, state: ClosedState, reason?: string): void {
  const { requestId, label, item } = request.opened;
  turn.emit({ type: 'request-closed', requestId, label, item, state, reason });
}

export function closeRequestsOf(turn: Turn, nodes: Iterable<NodeState>, state: ClosedState, reason: string): void {
  const open = [...nodes].flatMap(({ lastRequests }) => Object.values(lastRequests));
  for (const request of open.sort((left, right) => left.opened.seq - right.opened.seq))
    if (turn.state.open.has(request)) closeRequest(turn, request, state, reason);
}

export function failRun(turn: Turn, failure: Failure): void {
  endRun(turn, { status: 'failed', failure: withoutUndefined(failure) });
}

export function endRun(turn: Turn, outcome: RunOutcome): void {
  for (const request of turn.state.open) closeRequest(turn, request, 'cancelled');
  if (needsCleanup(turn.state, outcome.status)) turn.emit({ type: 'run-ending', ...outcome });
  else announceEnd(turn, outcome);
}

function announceEnd(turn: Turn, { status, failure, declined, by, note }: RunOutcome): void {
  if (declined) turn.emit({ type: 'run-declined', ...declined });
  else if (status === 'failed') turn.emit({ type: 'run-failed', failure, final: failure ? undefined : true });
  else if (status === 'cancelled') turn.emit({ type: 'run-cancelled', by, note });
  else turn.emit({ type: 'run-passed' });
}

/** Ends a run in which nothing can move. Only its own code passes it: newer code may have added a gate. */
export function conclude(turn: Turn, isDriven: boolean): void {
  const { state } = turn;
  if (state.end || hasWorkLeft(state) || isWaiting(state)) return;
  const { ending, failed, plan } = state;
  if (ending) {
    const isCleanedUp = state.undos.size === 0 && finallySteps(state, ending.outcome.status).every(isDone);
    if (isCleanedUp) announceEnd(turn, ending.outcome);
    else if ([...failed].some(({ role }) => role !== 'work')) turn.emit({ type: 'run-failed' });
    // Otherwise what is left waits for a step in doubt to be resolved.
  } else if (failed.size > 0) {
    if (plan.manifest.onFailure === 'end') endRun(turn, { status: 'failed' });
    else turn.emit({ type: 'run-failed' });
    if (state.ending) conclude(turn, isDriven);
  } else if (isDriven) {
    const outside = plan.graph.sorted.filter(({ scope }) => scope === undefined).map((node) => nodeAt(state, node));
    const stuck = outside.find((node) => node.role === 'work' && !isDone(node));
    if (stuck) throw new Error(`nothing can move, yet "${stuck.label}" is not done`);
    endRun(turn, { status: 'passed' });
  }
}

export function cancel(turn: Turn, { by, note, abandon }: CommandOf<'cancel'>): void {
  const { state } = turn;
  if (state.end?.status === 'cancelled') return;
  if (abandon && !state.end?.isOver) {
    const abandoned = leftBehind(state);
    for (const request of state.open) closeRequest(turn, request, 'cancelled');
    turn.emit({ type: 'run-cancelled', by, note, abandoned });
  } else if (!isClosed(state)) endRun(turn, { status: 'cancelled', by, note });
  else if (state.end || state.ending?.outcome.status !== 'cancelled') throw endedError(state, 'cancelled');
}

function leftBehind(state: RunState): EventOf<'run-cancelled'>['abandoned'] {
  const nodes = [...state.nodes.values()];
  const status = state.ending?.outcome.status ?? 'cancelled';
  const undos = [...state.undos, ...(state.ending ? [] : toUndo(state, nodes))];
  const steps = finallySteps(state, status).filter((step) => !isDone(step));
  const inDoubt = nodes.filter((node) => isInDoubt(node) || (node.irreversible && node.status === 'running'));
  return withoutUndefined({
    undos: placesOf(undos),
    steps: steps.length > 0 ? steps.map(({ label }) => label) : undefined,
    inDoubt: placesOf(inDoubt),
  });
}

/** As events list nodes. An empty list is left out. */
export function placesOf(nodes: readonly NodeState[]): Place[] | undefined {
  return nodes.length > 0 ? nodes.map(({ label, item }) => withoutUndefined({ label, item })) : undefined;
}

export function endedError({ started, end, ending }: RunState, action: string): RemandError {
  const { status, failure, declined }: RunOutcome = ending?.outcome ?? end ?? { status: 'failed' };
  const how = {
    passed: 'has passed',
    declined: `was declined at "${declined?.label}"`,
    cancelled: 'was cancelled',
    failed: `has failed${failure ? ` at "${failure.label}" (${failure.code})` : ''}`,
  }[status];
  const next = end ? 'retry it' : 'resume it';
  const help = ending
    ? `. Its undos and "finally" steps are still to run: ${next}, or cancel it with "abandon" to skip them`
    : '';
  return new RemandError('run-ended', `run ${started.runId} ${how}, so it cannot be ${action}${help}`);
}
