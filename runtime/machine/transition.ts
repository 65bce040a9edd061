import { EVENT_FORMAT, type EventOf } from '../../schemas/events.js';
import { RemandError } from '../errors.js';
import { answer } from './answer.js';
import { claim, release } from './claims.js';
import type { Circumstances, Command, Start, Transition } from './commands.js';
import { cancel, conclude, retry } from './ending.js';
import { initialState } from './fold.js';
import { migrate } from './migration.js';
import { recover, settle } from './outcomes.js';
import { missingStarter } from './permission.js';
import { schedule } from './schedule.js';
import type { RunState } from './state.js';
import { fireTimers } from './timers.js';
import { Turn, withoutUndefined } from './turn.js';

/** Makes a run. Throws `RemandError` if it may not start. */
export function begin(start: Start, circumstances: Circumstances): Transition & { readonly state: RunState } {
  const { runId, plan, input, inputDigest, by } = start;
  const problem = missingStarter(plan, by);
  if (problem) throw new RemandError('starter-required', `${problem}: start it with "by"`);
  const started: EventOf<'run-started'> = withoutUndefined({
    seq: 1,
    at: new Date(circumstances.now).toISOString(),
    type: 'run-started',
    formatVersion: EVENT_FORMAT,
    runId,
    workflow: plan.manifest.name,
    fingerprint: plan.manifest.fingerprint,
    manifest: plan.digest,
    input,
    inputDigest,
    by,
  });
  const state = initialState(started, plan);
  const { events, effects } = transition(state, { type: 'tick' }, circumstances);
  return { state, events: [started, ...events], effects };
}

/** Decides what a command does, and advances `state` by the events that it returns. It performs nothing. */
export function transition(state: RunState, command: Command, circumstances: Circumstances): Transition {
  const turn = new Turn(state, circumstances);
  let error: RemandError | undefined;
  fireTimers(turn);
  conclude(turn, false);
  try {
    decide(turn, command);
  } catch (thrown) {
    if (!(thrown instanceof RemandError)) throw thrown;
    error = thrown;
  }
  const { drive } = circumstances;
  const isDriven = drive?.code.manifest.fingerprint === state.plan.manifest.fingerprint;
  if (isDriven) schedule(turn, drive.slots, command.type === 'verified' ? command : undefined);
  conclude(turn, isDriven);
  return { events: turn.events, effects: turn.effects, error };
}

function decide(turn: Turn, command: Command): void {
  switch (command.type) {
    case 'tick':
    case 'verified':
      break;
    case 'recover':
      recover(turn);
      break;
    case 'settle':
      settle(turn, command);
      break;
    case 'answer':
      answer(turn, command);
      break;
    case 'claim':
      claim(turn, command);
      break;
    case 'release':
      release(turn, command);
      break;
    case 'cancel':
      cancel(turn, command);
      break;
    case 'retry':
      retry(turn, command);
      break;
    case 'migrate':
      migrate(turn, command);
      break;
    default:
      command satisfies never;
  }
}
