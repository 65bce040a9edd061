import type { ApprovalNode } from '../../../schemas/manifest/manifest.js';
import { approversOf } from '../../../schemas/manifest/nodes.js';
import { approversKey, includesName } from '../../../schemas/manifest/people.js';
import type { Json, JsonObject } from '../../../schemas/values/json.js';
import { child, same } from '../../../schemas/values/json.js';
import { allSeenFrom } from '../lookup.js';
import type { NodeState, RequestState, RunState } from '../state.js';
import { approversAt, votersOf } from '../views/approvers.js';
import { followsFact } from '../views/calls.js';
import { aboutOf, subjectOf } from '../views/subject.js';
import { openRequest, type Question } from './asking.js';
import { placeOf, type Turn } from './turn.js';

export function askApproval(turn: Turn, node: NodeState, declared: ApprovalNode): void {
  const { state } = turn;
  const { question, form, quorum, keepIfUnchanged, prefill, recall } = declared;
  const asked = {
    kind: 'approval',
    question,
    about: aboutOf(state, node),
    form,
    quorum,
    prefillFrom: prefill,
    recall: recall || undefined,
  } as const;
  const terms = termsOf(state, node);
  const { lastYes } = node;
  const isKept =
    keepIfUnchanged &&
    lastYes?.opened.question === question &&
    !(followsFact(node) && lastYes.opened.seq < (node.within?.call?.made.seq ?? 0)) &&
    same(lastYes.subject, subjectOf(state, node, asked)) &&
    same(approversKey(lastYes.opened.approvers), approversKey(terms.approvers)) &&
    !votersOf(lastYes.answers).some((name) => includesName(terms.barred ?? [], name));
  if (isKept) passApproval(turn, lastYes, true);
  else openRequest(turn, node, { ...asked, ...terms });
}

/** Who may answer for a gate, and by when. A check has no deadline: its timeout is its handler's. */
export function termsOf(
  state: RunState,
  node: NodeState,
): Pick<Question, 'approvers' | 'within' | 'problem' | 'delegable' | 'barred' | 'timeoutMs' | 'escalate'> {
  const gate = state.plan.graph.get(node.label);
  const approvers = approversAt(state, node, approversOf(gate));
  switch (gate.kind) {
    case 'step':
    case 'check':
    case 'wait':
    case 'each':
    case 'tool':
      return approvers;
    case 'approval':
      return {
        ...approvers,
        delegable: gate.delegable,
        timeoutMs: gate.timeoutMs,
        escalate: gate.escalate,
        barred: barredAt(state, node, gate),
      };
  }
}

function barredAt(
  state: RunState,
  node: NodeState,
  { excludeStarter, distinctFrom = [] }: ApprovalNode,
): string[] | undefined {
  const barred = distinctFrom
    .flatMap((label) => allSeenFrom(state, node, label))
    .flatMap(({ status, lastYes }) => (status === 'passed' && lastYes ? votersOf(lastYes.answers) : []));
  if (excludeStarter && state.started.by !== undefined) barred.push(state.started.by);
  return barred.length > 0 ? [...new Set(barred)] : undefined;
}

export function passApproval(turn: Turn, request: RequestState, kept?: true): void {
  const { node, opened } = request;
  const approvals = request.answers.map(
    ({ by, note, at }): Json => (note === undefined ? { by, at } : { by, note, at }),
  );
  // A yes that is kept has the form as it now stands, with any defaults that it has gained.
  const form = kept ? child(node.previous, 'form') : request.answers[0]?.form;
  const output: JsonObject = form === undefined ? { approvals } : { approvals, form };
  turn.emit({ type: 'node-passed', ...placeOf(node), output, requestId: opened.requestId, kept });
}
