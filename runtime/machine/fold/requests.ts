import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { isSameName, nameKey } from '../../../schemas/manifest/people.js';
import type { EventOf, RequestKind } from '../../../schemas/run/events.js';
import { nodeAt, targetsOf } from '../lookup.js';
import type { RequestState, RunState } from '../state.js';
import { prefillOf, subjectOf } from '../views/subject.js';
import { markStarted } from './executions.js';
import { bind } from './nodes.js';
import { setStatus } from './readiness.js';
import { setTimer } from './timers.js';

export function named(state: RunState, { requestId }: { requestId: string }): RequestState {
  const request = state.requests.get(requestId);
  if (!request) throw new Error(`the run has no request "${requestId}"`);
  return request;
}

export function opened(state: RunState, event: EventOf<'request-opened'>): void {
  const node = nodeAt(state, event);
  const request: RequestState = {
    opened: event,
    node,
    subject: subjectOf(state, node, event),
    targets: targetsOf(state, node),
    previous: node.lastRequests[event.kind],
    state: 'pending',
    answers: [],
    escalated: false,
    prefill: prefillOf(state, node, event),
  };
  state.requests.set(event.requestId, request);
  state.open.add(request);
  node.lastRequests[event.kind] = request;
  if (event.expiresAt) setTimer(state, { kind: 'deadline', due: Date.parse(event.expiresAt), request });
  if (event.escalation) setTimer(state, { kind: 'escalation', due: Date.parse(event.escalation.at), request });
  planReminder(state, request);
  if (event.kind === 'approval') markStarted(state, node);
  setStatus(state, node, 'waiting');
}

export function answered(state: RunState, event: EventOf<'request-answered'>): void {
  const { seq: _seq, type: _type, requestId: _requestId, label: _label, item: _item, givenDigest, ...answer } = event;
  const request = named(state, event);
  const { node } = request;
  request.answers.push(answer);
  request.givenDigest = givenDigest;
  for (const rule of answer.rules ?? []) {
    node.current.grants = (node.current.grants ?? new Map<string, string>()).set(rule, answer.by);
    bind(state, node, request.opened.artifacts);
  }
  if (request.opened.kind === 'suspend') {
    node.current.replies.push({ detail: request.opened.detail, value: answer.value, by: answer.by });
    Object.assign(node.current, { isReplied: true, resuming: true });
    state.valueSeq = event.seq;
  }
}

export function barred(state: RunState, event: EventOf<'answer-barred'>): void {
  const request = named(state, event);
  request.turnedAway = (request.turnedAway ?? new Set<string>()).add(nameKey(event.by));
}

export function delegated(state: RunState, event: EventOf<'request-delegated'>): void {
  const { from, to, by, at } = event;
  const request = named(state, event);
  request.delegations ??= new Map();
  if (isSameName(from, to)) request.delegations.delete(nameKey(from));
  else request.delegations.set(nameKey(from), { from, to, by, at });
}

export function reminded(state: RunState, event: EventOf<'request-reminded'>): void {
  const request = named(state, event);
  request.remindedAt = event.at;
  planReminder(state, request);
}

/** The next whole interval after its opening that is still to come, so reminders that were missed merge into one. */
export function planReminder(state: RunState, request: RequestState): void {
  const { kind, label, at } = request.opened;
  const every = reminderOf(state.plan.graph.find(label), kind);
  const [opened, last] = [Date.parse(at), Date.parse(request.remindedAt ?? at)];
  const due = every && opened + (Math.floor((last - opened) / every) + 1) * every;
  if (due === request.remindAt) return;
  request.remindAt = due;
  if (due) setTimer(state, { kind: 'reminder', due, request });
}

function reminderOf(declared: ManifestNode | undefined, kind: RequestKind): number | undefined {
  if (declared?.kind === 'approval') return declared.remindMs;
  return declared?.kind === 'step' && kind === 'suspend' ? declared.suspend?.remindMs : undefined;
}

export function claimed(state: RunState, event: EventOf<'request-claimed'>): void {
  const request = named(state, event);
  request.claim = event;
  setTimer(state, { kind: 'claim', due: Date.parse(event.expiresAt), request, seq: event.seq });
}

/** The node goes back to pending. If the closing decides anything, the next event of the same write says so. */
export function closed(state: RunState, event: EventOf<'request-closed'>): void {
  const request = named(state, event);
  request.state = event.state;
  request.reason = event.reason;
  request.claim = undefined;
  state.open.delete(request);
  setStatus(state, request.node, 'pending');
}
