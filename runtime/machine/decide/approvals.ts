import type { ApprovalNode, ManifestNode } from '../../../schemas/manifest/manifest.js';
import { approversOf } from '../../../schemas/manifest/nodes.js';
import { includesName, resolveApprovers } from '../../../schemas/manifest/people.js';
import type { Json, JsonObject } from '../../../schemas/values/json.js';
import { child, same } from '../../../schemas/values/json.js';
import { type NodeState, nodeOf, type RequestState, type RunState } from '../state.js';
import { aboutOf, subjectOf } from '../views/subject.js';
import { openRequest, type Question } from './asking.js';
import type { Turn } from './turn.js';

export function askApproval(turn: Turn, node: NodeState, declared: ApprovalNode): void {
  const { state } = turn;
  const { question, form, quorum, keepIfUnchanged } = declared;
  const asked = { kind: 'approval', question, about: aboutOf(state, node.label), form, quorum } as const;
  const terms = termsOf(state, declared);
  const { lastYes } = node;
  const isKept =
    keepIfUnchanged &&
    lastYes?.opened.question === question &&
    same(lastYes.subject, subjectOf(state, asked)) &&
    !lastYes.answers.some(({ by }) => includesName(terms.barred ?? [], by));
  if (isKept) passApproval(turn, lastYes, true);
  else openRequest(turn, node, { ...asked, ...terms });
}

/** Who may answer for a gate, and by when. A check has no deadline: its timeout is its handler's. */
export function termsOf(
  state: RunState,
  gate: ManifestNode,
): Pick<Question, 'approvers' | 'barred' | 'timeoutMs' | 'escalate'> {
  const approvers = resolveApprovers(approversOf(gate), state.started.by);
  switch (gate.kind) {
    case 'step':
    case 'check':
      return { approvers };
    case 'approval':
      return { approvers, timeoutMs: gate.timeoutMs, escalate: gate.escalate, barred: barredAt(state, gate) };
  }
}

function barredAt(state: RunState, { excludeStarter, distinctFrom = [] }: ApprovalNode): string[] | undefined {
  const barred = distinctFrom.flatMap((label) => {
    const { status, lastYes } = nodeOf(state, label);
    return status === 'passed' && lastYes ? lastYes.answers.map(({ by }) => by) : [];
  });
  if (excludeStarter && state.started.by !== undefined) barred.push(state.started.by);
  return barred.length > 0 ? [...new Set(barred)] : undefined;
}

export function passApproval(turn: Turn, request: RequestState, kept?: true): void {
  const { label, requestId } = request.opened;
  const approvals = request.answers.map(
    ({ by, note, at }): Json => (note === undefined ? { by, at } : { by, note, at }),
  );
  // A yes that is kept has the form as it now stands, with any defaults that it has gained.
  const form = kept ? child(nodeOf(turn.state, label).previous, 'form') : request.answers[0]?.form;
  const output: JsonObject = form === undefined ? { approvals } : { approvals, form };
  turn.emit({ type: 'node-passed', label, round: nodeOf(turn.state, label).round, output, requestId, kept });
}
