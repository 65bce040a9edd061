import type { EventOf, RunEvent } from '../../../schemas/run/events.js';
import { nodeAt, undoAt } from '../lookup.js';
import type { Plan } from '../plan.js';
import type { RunState } from '../state.js';
import * as calls from './calls.js';
import { forget } from './executions.js';
import * as failures from './failures.js';
import * as nodes from './nodes.js';
import { layOut } from './readiness.js';
import * as requests from './requests.js';
import { kickedBack } from './rounds.js';
import * as run from './run.js';
import * as scopes from './scopes.js';
import { dropEndedTimers } from './timers.js';
import { closeUndo } from './undos.js';
import { repin } from './values.js';
import * as waits from './waits.js';

/** Finds the manifest that the log names by its digest. */
type FindPlan = (digest: string) => Plan;

/** Rebuilds a run from its log. Events record outcomes, so nothing is decided again. */
export function fold(events: readonly RunEvent[], findPlan: FindPlan): RunState {
  const [first, ...rest] = events;
  if (first?.type !== 'run-started' || first.seq !== 1) throw new Error('the log does not begin with run-started');
  const state = initialState(first, findPlan(first.manifest));
  for (const event of rest) apply(state, event, findPlan);
  return state;
}

export function initialState(started: EventOf<'run-started'>, plan: Plan): RunState {
  const state: RunState = {
    started,
    plan,
    seq: started.seq,
    updatedAt: started.at,
    input: started.input,
    valueSeq: started.seq,
    parsedUnder: new Map(),
    nodes: new Map(),
    scopes: new Map(),
    starts: new Map(),
    ready: new Set(),
    readyCount: 0,
    unexamined: new Set(),
    delayed: new Set(),
    suspects: new Set(),
    failed: new Set(),
    waits: new Set(),
    finishingCalls: new Set(),
    mailboxes: new Map(),
    messageIds: new Map(),
    undos: new Set(),
    unsettledCount: 0,
    bound: new Set(),
    executions: new Map(),
    draining: new Set(),
    lost: new Map(),
    requests: new Map(),
    open: new Set(),
    kickbacks: 0,
    timers: [],
    ranTwice: new Set(),
    isJustResolved: false,
    isQueued: started.exclusive !== undefined,
    ending: undefined,
    end: undefined,
  };
  layOut(state);
  return state;
}

/** Advances the state in place: copying it would make a long run cost the square of its length. */
export function apply(state: RunState, event: RunEvent, findPlan: FindPlan): void {
  if (event.seq !== state.seq + 1) throw new Error(`event ${state.seq + 1} is missing`);
  state.seq = event.seq;
  // Someone who was turned away has changed nothing.
  if (event.type !== 'answer-barred') state.updatedAt = event.at;
  switch (event.type) {
    case 'run-started':
      throw new Error('the log has a second run-started');
    case 'run-dequeued':
      run.dequeued(state);
      break;
    case 'run-ending':
      run.beganEnding(state, event);
      break;
    case 'run-passed':
    case 'run-declined':
    case 'run-failed':
    case 'run-cancelled':
      run.ended(state, event);
      break;
    case 'run-retried':
      failures.retried(state, event);
      break;
    case 'run-migrated':
      run.migrated(state, event, findPlan(event.manifest));
      break;
    case 'run-updated':
      repin(state, event, findPlan(event.manifest));
      break;
    case 'node-started':
    case 'node-resumed':
      nodes.started(state, nodeAt(state, event), event);
      break;
    case 'node-suspended':
    case 'node-interrupted':
      nodes.stopped(state, nodeAt(state, event), event);
      break;
    case 'node-skipped':
      scopes.unlist(state.scopes.get(event.label));
      nodes.finished(state, event);
      break;
    case 'node-passed':
    case 'approval-waived':
      nodes.finished(state, event);
      break;
    case 'node-failed':
      failures.failed(state, nodeAt(state, event), event);
      break;
    case 'backoff-ended':
      failures.backoffEnded(state, event);
      break;
    case 'node-resolved':
      failures.resolved(state, event);
      break;
    case 'late-success':
      failures.succeededLate(state, event);
      break;
    case 'result-dropped':
      forget(state, event.execution);
      break;
    case 'each-started':
      scopes.eachStarted(state, event);
      break;
    case 'item-declined':
      scopes.itemDeclined(state, event);
      break;
    case 'once-stored':
      calls.onceStored(state, event);
      break;
    case 'call-started':
      calls.callStarted(state, event);
      break;
    case 'call-skipped':
      calls.callSkipped(state, event);
      break;
    case 'call-ended':
      calls.callEnded(state, event);
      break;
    case 'node-let-go':
      calls.letGo(state, event);
      break;
    case 'wait-started':
      waits.waitStarted(state, event);
      break;
    case 'message-received':
      waits.messageReceived(state, event);
      break;
    case 'undo-started':
      nodes.started(state, undoAt(state, event), event);
      break;
    case 'undo-passed':
      closeUndo(state, undoAt(state, event));
      break;
    case 'undo-failed':
      failures.failed(state, undoAt(state, event), event);
      break;
    case 'undo-interrupted':
      nodes.stopped(state, undoAt(state, event), event);
      break;
    case 'gate-refused':
    case 'late-no':
      nodes.refused(state, event);
      break;
    case 'kickback':
      kickedBack(state, event);
      break;
    case 'rule-violated': {
      const { current } = nodeAt(state, event);
      current.loggedRules = (current.loggedRules ?? new Set<string>()).add(event.rule);
      break;
    }
    case 'request-opened':
      requests.opened(state, event);
      break;
    case 'request-answered':
      requests.answered(state, event);
      break;
    case 'answer-barred':
      requests.barred(state, event);
      break;
    case 'request-escalated':
      requests.named(state, event).escalated = true;
      break;
    case 'request-delegated':
      requests.delegated(state, event);
      break;
    case 'request-reminded':
      requests.reminded(state, event);
      break;
    case 'request-claimed':
      requests.claimed(state, event);
      break;
    case 'request-released':
      requests.named(state, event).claim = undefined;
      break;
    case 'request-closed':
      requests.closed(state, event);
      break;
    default:
      event satisfies never;
  }
  run.advanceEnding(state);
  dropEndedTimers(state);
}
