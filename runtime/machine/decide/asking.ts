import type { StepNode } from '../../../schemas/manifest/manifest.js';
import { countEligible, eventualApprovers, resolveApprovers } from '../../../schemas/manifest/people.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { type Json, same } from '../../../schemas/values/json.js';
import type { NodeState } from '../state.js';
import { artifactsOf, subjectOf } from '../views/subject.js';
import { failRun } from './ending.js';
import type { Turn } from './turn.js';

export interface Question
  extends Pick<
    EventOf<'request-opened'>,
    'kind' | 'question' | 'about' | 'detail' | 'form' | 'approvers' | 'barred' | 'quorum' | 'rules'
  > {
  timeoutMs?: number;
  escalate?: { afterMs: number; to: string[] };
}

/** Opens a request of any kind, or fails the run if nobody could answer it. */
export function openRequest(turn: Turn, node: NodeState, question: Question): void {
  const { state } = turn;
  const { label, item, round } = node;
  const { timeoutMs, escalate, ...asked } = question;
  const { kind, about, barred = [], quorum = 1 } = asked;
  const eligible = countEligible(eventualApprovers(question), barred);
  if (eligible < quorum) {
    const needs = quorum === 1 ? 'a yes' : `${quorum} yeses`;
    const who = eligible === 0 ? 'none of its approvers' : `only ${eligible} of its approvers`;
    const why = barred.length > 0 ? ` (barred: ${barred.join(', ')})` : '';
    const message = `nobody can pass "${label}": it needs ${needs}, and ${who} may answer${why}`;
    failRun(turn, { code: 'unanswerable', label, item, message });
    return;
  }
  const previous = node.lastRequests[kind];
  turn.emit({
    type: 'request-opened',
    requestId: turn.context.nextId(),
    label,
    item,
    round,
    ...asked,
    unchanged: (previous && same(previous.subject, subjectOf(state, node, asked))) || undefined,
    // Paying for a no sends the files back, so it does not vouch for them.
    artifacts: kind === 'budget' ? undefined : artifactsOf(state, node, about),
    expiresAt: timeoutMs === undefined ? undefined : turn.after(timeoutMs),
    escalation: escalate && { at: turn.after(escalate.afterMs), to: escalate.to },
  });
}

export function askForReply(turn: Turn, node: NodeState, terms: NonNullable<StepNode['suspend']>, detail?: Json): void {
  const { question, value: form, timeoutMs } = terms;
  const approvers = resolveApprovers(terms.approvers, turn.state.started.by);
  openRequest(turn, node, { kind: 'suspend', question, about: [], detail, form, approvers, timeoutMs });
}
