import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { includesName, resolveApprovers } from '../../../schemas/manifest/people.js';
import type { Json, JsonObject } from '../../../schemas/values/json.js';
import { same } from '../../../schemas/values/json.js';
import { type NodeState, nodeOf, type RequestState, type RunState } from '../state.js';
import { aboutOf, subjectOf } from '../views/subject.js';
import { openRequest, type Question } from './asking.js';
import type { Turn } from './turn.js';

export function askApproval(turn: Turn, node: NodeState): void {
  const { state } = turn;
  const declared = turn.code.graph.get(node.label);
  if (declared.kind !== 'approval') throw new Error(`"${node.label}" is not an approval`);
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

/** Who may answer for a gate, and by when. A check sets no terms: its timeout is its handler's. */
export function termsOf(
  state: RunState,
  gate: ManifestNode,
): Pick<Question, 'approvers' | 'barred' | 'timeoutMs' | 'escalate'> {
  if (gate.kind !== 'approval') return {};
  const { approvers, timeoutMs, escalate, excludeStarter, distinctFrom = [] } = gate;
  const barred = distinctFrom.flatMap((label) => {
    const { status, lastYes } = nodeOf(state, label);
    return status === 'passed' && lastYes ? lastYes.answers.map(({ by }) => by) : [];
  });
  if (excludeStarter && state.started.by !== undefined) barred.push(state.started.by);
  return {
    approvers: resolveApprovers(approvers, state.started.by),
    timeoutMs,
    escalate,
    barred: barred.length > 0 ? [...new Set(barred)] : undefined,
  };
}

export function passApproval(turn: Turn, request: RequestState, kept?: true): void {
  const { label, requestId } = request.opened;
  const approvals = request.answers.map(
    ({ by, note, at }): Json => (note === undefined ? { by, at } : { by, note, at }),
  );
  const form = request.answers[0]?.form;
  const output: JsonObject = form === undefined ? { approvals } : { approvals, form };
  turn.emit({ type: 'node-passed', label, round: nodeOf(turn.state, label).round, output, requestId, kept });
}
