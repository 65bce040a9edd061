import type { Request } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import { withoutUndefined } from '../decide/turn.js';
import { nodeOf, type RequestState, type RunState, targetsOf } from '../state.js';
import { kickbacksLeft } from './budgets.js';

export function findRequest(state: RunState, requestId: string): RequestState {
  const request = state.requests.get(requestId);
  if (!request) throw new RemandError('request-unknown', `there is no request ${requestId}`);
  return request;
}

/** A request as callers see it. It shares values with the state: copy it before it leaves the engine. */
export function viewRequest(state: RunState, request: RequestState): Request {
  const { opened, answers, escalated, claim } = request;
  const { kind, label, escalation, rules = [] } = opened;
  const node = nodeOf(state, label);
  const declared = state.plan.graph.find(label);
  const isOpen = request.state === 'pending';
  const targets = kind !== 'approval' ? [] : isOpen ? targetsOf(state, label) : [...request.targets];
  const routes = isOpen
    ? targets.map((target) => ({ target, kickbacksLeft: kickbacksLeft(state, label, target) }))
    : [];
  const isGate = kind === 'approval' || kind === 'budget';
  return withoutUndefined({
    id: opened.requestId,
    runId: state.started.runId,
    workflow: state.started.workflow,
    kind,
    label,
    round: opened.round,
    question: opened.question,
    subject: request.subject,
    state: claim ? 'claimed' : request.state,
    openedAt: opened.at,
    startedBy: state.started.by,
    unchanged: opened.unchanged === true,
    previousSubject: request.previous?.subject,
    notes: (isGate ? node.sent : node.received)
      .filter(({ seq }) => seq < opened.seq || isOpen)
      .map(({ finding }) => finding),
    approvers: opened.approvers && escalated && escalation ? [...opened.approvers, ...escalation.to] : opened.approvers,
    barred: opened.barred ?? [],
    quorum: opened.quorum ?? 1,
    answers: [...answers],
    targets,
    kickbacksLeft: isGate && isOpen ? (routes[0]?.kickbacksLeft ?? 0) : undefined,
    routes,
    onExhausted: targets.length > 0 && declared?.kind === 'approval' ? (declared.onExhausted ?? 'fail') : undefined,
    form: opened.form,
    artifacts: opened.artifacts ?? [],
    rules: rules.map(({ id }) => id),
    holds: rules.map((rule) =>
      withoutUndefined({ ...rule, authorisedBy: answers.find((taken) => taken.rules?.includes(rule.id))?.by }),
    ),
    expiresAt: opened.expiresAt,
    escalation: escalation && { ...escalation, done: escalated },
    claim: claim && { by: claim.by, expiresAt: claim.expiresAt },
    needsMigration: false,
  });
}

/** Everyone who may come to answer a request, now or after its escalation. Nothing if anyone may. */
export function audienceOf({ opened: { approvers, escalation } }: RequestState): string[] | undefined {
  return approvers && [...approvers, ...(escalation?.to ?? [])];
}

/** Tells the loser of a race what won. */
export function closedError(request: Request, noteKept: boolean): RemandError {
  const kept = noteKept ? '; your note still goes to the step that will be redone' : '';
  return new RemandError('request-closed', `request ${request.id} ${whatWon(request)}${kept}`, { request, noteKept });
}

function whatWon({ state, answers, expiresAt, label }: Request): string {
  if (state === 'expired') return `expired at ${expiresAt}`;
  if (state === 'cancelled') return 'was cancelled when its run ended';
  if (state === 'superseded') return `was superseded: what "${label}" asked about is being redone`;
  const last = answers.at(-1);
  if (last?.approved === false) return `was already refused by ${last.by} at ${last.at}`;
  return `was already ${last?.approved ? 'approved' : 'answered'} by ${answers.map(({ by }) => by).join(' and ')} at ${last?.at}`;
}
