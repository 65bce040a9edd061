import type { StepNode } from '../../../schemas/manifest/manifest.js';
import { countEligible, eventualApprovers, isGroup, narrowTo, quorumOf } from '../../../schemas/manifest/people.js';
import type { EventOf } from '../../../schemas/run/events.js';
import { same } from '../../../schemas/values/json.js';
import { withCurrentPaths } from '../../../schemas/values/moved-files.js';
import type { NodeState } from '../state.js';
import { approversAt } from '../views/approvers.js';
import { artifactsOf, subjectOf } from '../views/subject.js';
import { failRun } from './ending.js';
import type { Turn } from './turn.js';

type Terms = 'approvers' | 'within' | 'barred' | 'delegable' | 'recall' | 'rules';

export interface Question
  extends Pick<
    EventOf<'request-opened'>,
    'kind' | 'question' | 'about' | 'detail' | 'form' | 'prefill' | 'prefillFrom' | Terms
  > {
  quorum?: number | 'all';
  timeoutMs?: number;
  escalate?: { afterMs: number; to: string[] };
  /** Why its approvers could not be read. */
  problem?: string;
}

/** Opens a request of any kind, or fails the run if nobody could answer it. */
export function openRequest(turn: Turn, node: NodeState, question: Question): void {
  const { state } = turn;
  const { label, item, round } = node;
  const { timeoutMs, escalate, problem = whyUnanswerable(question), ...rest } = question;
  if (problem) {
    failRun(turn, { code: 'unanswerable', label, item, message: `nobody can pass "${label}": ${problem}` });
    return;
  }
  const asked = { ...rest, quorum: rest.quorum && quorumOf(rest) };
  const { kind, about } = asked;
  const previous = node.lastRequests[kind];
  const artifacts = artifactsOf(state, node, about);
  const subject = previous && subjectOf(state, node, asked);
  const before = previous && withCurrentPaths(previous.subject, subject ?? null, artifacts ?? []);
  turn.emit({
    type: 'request-opened',
    requestId: turn.context.nextId(),
    label,
    item,
    round,
    ...asked,
    unchanged: (previous && same(before, subject)) || undefined,
    // Paying for a no sends the files back, so it does not vouch for them.
    artifacts: kind === 'budget' ? undefined : artifacts,
    expiresAt: timeoutMs === undefined ? undefined : turn.after(timeoutMs),
    escalation: escalate && { at: turn.after(escalate.afterMs), to: escalate.to },
  });
}

function whyUnanswerable(question: Question): string | undefined {
  const { approvers, within, barred = [] } = question;
  const group = question.quorum === 'all' ? approvers?.find(isGroup) : undefined;
  if (group) return `it needs a yes from everyone listed, and nobody knows who is in ${group}`;
  const listed = approvers && within ? narrowTo(approvers, within) : approvers;
  const [eligible, quorum] = [
    countEligible(eventualApprovers({ ...question, approvers: listed }), barred),
    quorumOf(question),
  ];
  if (eligible >= quorum) return undefined;
  const needs = quorum === 1 ? 'a yes' : `${quorum} yeses`;
  const who = eligible === 0 ? 'none of its approvers' : `only ${eligible} of its approvers`;
  const limits = [barred.length > 0 && `barred: ${barred.join(', ')}`, within && `within: ${within.join(', ')}`].filter(
    Boolean,
  );
  return `it needs ${needs}, and ${who} may answer${limits.length > 0 ? ` (${limits.join('; ')})` : ''}`;
}

export function askForReply(
  turn: Turn,
  node: NodeState,
  terms: NonNullable<StepNode['suspend']>,
  { detail, prefill }: Pick<Question, 'detail' | 'prefill'>,
): void {
  const { question, value: form, timeoutMs } = terms;
  const approvers = approversAt(turn.state, node, terms.approvers);
  openRequest(turn, node, { kind: 'suspend', question, about: [], detail, prefill, form, ...approvers, timeoutMs });
}
