import { EVENT_FORMAT, type EventOf } from '../../../schemas/run/events.js';
import { RemandError } from '../../errors.js';
import type { Command, Start, Transition, TransitionContext } from '../commands.js';
import { initialState } from '../fold/fold.js';
import type { RunState } from '../state.js';
import { exclusiveKey } from '../views/exclusive.js';
import { missingStarter } from '../views/permission.js';
import { withoutUndefined } from '../without-undefined.js';
import { admit, answer } from './answer.js';
import { call, endCalls, storeOnce } from './calls.js';
import { claim, release } from './claims.js';
import { delegate } from './delegation.js';
import { resolve, retry } from './doubt.js';
import { cancel, conclude } from './ending.js';
import { migrate } from './migration.js';
import { recover, settle } from './outcomes.js';
import { schedule } from './schedule.js';
import { fireTimers } from './timers.js';
import { Turn } from './turn.js';
import { update } from './updates.js';
import { send } from './waits.js';

/** Makes a run. Throws `RemandError` if it may not start. */
export function begin(start: Start, context: TransitionContext): Transition & { readonly state: RunState } {
  const { runId, plan, input, inputDigest, by, trace } = start;
  const problem = missingStarter(plan, by);
  if (problem) throw new RemandError('starter-required', `${problem}: start it with "by"`);
  const exclusive = exclusiveKey(plan, input);
  const started: EventOf<'run-started'> = withoutUndefined({
    seq: 1,
    at: new Date(context.now).toISOString(),
    type: 'run-started',
    formatVersion: EVENT_FORMAT,
    runId,
    workflow: plan.manifest.name,
    fingerprint: plan.manifest.fingerprint,
    manifest: plan.digest,
    input,
    inputDigest,
    by,
    exclusive,
    trace,
  });
  const state = initialState(started, plan);
  const { events, effects } = transition(state, { type: 'tick' }, context);
  return { state, events: [started, ...events], effects };
}

/** Decides what a command does, and advances `state` by the events that it returns. It performs nothing. */
export function transition(state: RunState, command: Command, context: TransitionContext): Transition {
  const turn = new Turn(state, context);
  let error: RemandError | undefined;
  fireTimers(turn);
  endCalls(turn);
  conclude(turn, false);
  try {
    decide(turn, command);
  } catch (thrown) {
    if (!(thrown instanceof RemandError)) throw thrown;
    error = thrown;
  }
  endCalls(turn);
  const { drive } = context;
  const wasEnding = state.ending !== undefined;
  if (drive) schedule(turn, drive);
  conclude(turn, drive !== undefined);
  if (drive && state.ending && !wasEnding) {
    schedule(turn, drive);
    conclude(turn, true);
  }
  return { events: turn.events, effects: turn.effects, error };
}

function decide(turn: Turn, command: Command): void {
  switch (command.type) {
    case 'tick':
      break;
    case 'recover':
      recover(turn, command);
      break;
    case 'settle':
      settle(turn, command);
      break;
    case 'once':
      storeOnce(turn, command);
      break;
    case 'call':
      call(turn, command);
      break;
    case 'admit':
      admit(turn, command);
      break;
    case 'answer':
      answer(turn, command);
      break;
    case 'claim':
      claim(turn, command);
      break;
    case 'delegate':
      delegate(turn, command);
      break;
    case 'release':
      release(turn, command);
      break;
    case 'send':
      send(turn, command);
      break;
    case 'dequeue':
      if (turn.state.isQueued) turn.emit({ type: 'run-dequeued' });
      break;
    case 'cancel':
      cancel(turn, command);
      break;
    case 'retry':
      retry(turn, command);
      break;
    case 'resolve':
      resolve(turn, command);
      break;
    case 'update':
      update(turn, command);
      break;
    case 'migrate':
      migrate(turn, command);
      break;
    default:
      command satisfies never;
  }
}
