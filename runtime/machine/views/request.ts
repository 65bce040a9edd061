import type { RequestKind } from '../../../schemas/run/events.js';
import type { Finding, Request } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import { pickable, recipientsOf, targetsOf } from '../lookup.js';
import type { FindingState, NodeState, RequestState, RunState } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';
import { kickbacksLeft } from './budgets.js';
import { callsBefore, irreversibleCallsFrom } from './calls.js';

/** Whether a gate asks, or else a step, and whether a no goes back to a target. */
const KINDS: Record<RequestKind, { isGate: boolean; hasTargets: boolean }> = {
  approval: { isGate: true, hasTargets: true },
  budget: { isGate: true, hasTargets: false },
  hold: { isGate: false, hasTargets: false },
  suspend: { isGate: false, hasTargets: false },
};

export function findRequest(state: RunState, requestId: string): RequestState {
  const request = state.requests.get(requestId);
  if (!request) throw new RemandError('request-unknown', `there is no request ${requestId}`);
  return request;
}

/**
 * A request as callers see it. It shares values with the state: copy it before it leaves the engine. A brief one has no
 * previous subject, no irreversible calls and at most one note, so it costs the same in any round.
 */
export function viewRequest(state: RunState, request: RequestState, isBrief = false): Request {
  const { opened, node, answers, escalated, claim } = request;
  const { kind, label, escalation, rules = [] } = opened;
  const declared = state.plan.graph.find(label);
  const isOpen = state.open.has(request);
  const { isGate, hasTargets } = KINDS[kind];
  const targets = !hasTargets ? [] : isOpen ? targetsOf(state, node) : [...request.targets];
  const routes = isOpen ? targets.map((target) => routeTo(state, node, target)) : [];
  // A yes to a budget request carries out the no that is waiting for it.
  const paidTarget = kind === 'budget' ? node.current.refusal?.target : undefined;
  return withoutUndefined({
    id: opened.requestId,
    runId: state.started.runId,
    workflow: state.started.workflow,
    kind,
    label,
    item: opened.item,
    tool: node.within?.call?.made.label,
    calls: node.within?.call && callsBefore(node.within),
    irreversibleCalls:
      isOpen && !isBrief ? irreversibleCallsFrom(state, paidTarget ? [paidTarget] : targets) : undefined,
    round: opened.round,
    question: opened.question,
    subject: request.subject,
    state: claim ? 'claimed' : request.state,
    openedAt: opened.at,
    startedBy: state.started.by,
    unchanged: opened.unchanged === true,
    previousSubject: isBrief ? undefined : request.previous?.subject,
    previousId: request.previous?.opened.requestId,
    notes: (isGate ? node.sent : node.received)
      .slice(isBrief ? -1 : 0)
      .filter(({ seq }) => seq < opened.seq || isOpen)
      .map((refusal) => (isGate ? refusal.finding : findingFor(node, refusal))),
    approvers: opened.approvers && escalated && escalation ? [...opened.approvers, ...escalation.to] : opened.approvers,
    within: opened.within,
    delegable: opened.delegable,
    delegations: opened.delegable && [...(request.delegations?.values() ?? [])],
    recall: opened.recall,
    prefill: request.prefill,
    remindedAt: request.remindedAt,
    barred: opened.barred ?? [],
    quorum: opened.quorum ?? 1,
    answers: [...answers],
    targets,
    kickbacksLeft: isGate && isOpen ? (routes[0]?.kickbacksLeft ?? 0) : undefined,
    routes,
    onExhausted: targets.length > 0 && declared?.kind === 'approval' ? (declared.onExhausted ?? 'fail') : undefined,
    final: hasTargets && declared?.kind === 'approval' ? declared.final : undefined,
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

function routeTo(state: RunState, gate: NodeState, target: string): Request['routes'][number] {
  const steps = pickable(state, gate, target);
  if (!steps) return { target, kickbacksLeft: kickbacksLeft(state, gate, recipientsOf(state, gate, { target })) };
  const items = steps.map((step) => ({ key: step.item ?? '', kickbacksLeft: kickbacksLeft(state, gate, [step]) }));
  return { target, kickbacksLeft: kickbacksLeft(state, gate, steps), items };
}

/** A no that picked many items tells each step only of its own. */
export function findingFor({ item }: NodeState, { finding }: FindingState): Finding {
  return finding.items ? withoutUndefined({ ...finding, item, items: undefined }) : finding;
}

/** Tells the loser of a race what won. For a no, `late` names the step that will find its note, if any will. */
export function closedError(state: RunState, closed: RequestState, late?: { reader?: string }): RemandError {
  const request = viewRequest(state, closed);
  const reader = late?.reader && `, and "${late.reader}" gets it the next time that it runs`;
  const kept = late ? `; your note is in the log${reader ?? ''}` : '';
  const details = { request, noteKept: reader !== undefined };
  return new RemandError('request-closed', `request ${request.id} ${whatWon(closed)}${kept}`, details);
}

function whatWon({ state, answers, reason, opened }: RequestState): string {
  if (state === 'expired') return `expired at ${opened.expiresAt}`;
  if (state === 'cancelled') return `was cancelled when ${reason ?? 'its run ended'}`;
  if (state === 'superseded')
    return `was superseded: ${reason ?? `what "${opened.label}" asked about is being redone`}`;
  const last = answers.at(-1);
  if (last?.approved === false) return `was already refused by ${last.by} at ${last.at}`;
  return `was already ${last?.approved ? 'approved' : 'answered'} by ${answers.map(({ by }) => by).join(' and ')} at ${last?.at}`;
}
