import type { ManifestNode, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { approversOf, conditionOf, isIrreversible, targetsOfNode } from '../../../schemas/manifest/nodes.js';
import { approversKey } from '../../../schemas/manifest/people.js';
import type { Migration } from '../../../schemas/run/views.js';
import { same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import type { Plan } from '../plan.js';
import { isTouched, nodeOf, type RunState } from '../state.js';
import { missingStarter } from '../views/permission.js';
import { closeRequest, endedError } from './ending.js';
import { supersede } from './refusal.js';
import type { Turn } from './turn.js';
import { askAgainAfterDefaults, needsUpdate } from './updates.js';

export function migrate(turn: Turn, command: CommandOf<'migrate'>): void {
  const { state } = turn;
  const { plan, by } = command;
  const voided = planMigration(state, command).voided.map(({ label }) => label);
  if (!needsUpdate(state, plan)) return;
  const revoked = state.plan.manifest.rules
    .filter((rule) => !plan.manifest.rules.some((other) => same(termsOfRule(rule), termsOfRule(other))))
    .map(({ id }) => id);
  supersede(turn, voided, 'the run was migrated');
  // A hold under rules that have changed is the wrong question: the step is judged afresh.
  for (const request of state.open) {
    const { rules = [], label } = request.opened;
    const guards = plan.guards.get(label) ?? [];
    const isOutdated = rules.some(({ id }) => revoked.includes(id) || !guards.some((rule) => rule.id === id));
    if (isOutdated) closeRequest(turn, request, 'superseded', 'its rules have changed');
  }
  const { fingerprint } = plan.manifest;
  const filled = command.filled.filter(({ label, part }) => part === 'output' || !voided.includes(label));
  const pin = { fingerprint, manifest: plan.digest, filled: filled.length > 0 ? filled : undefined };
  turn.emit({ type: 'run-migrated', ...pin, voided, revoked, by }, plan);
  // A step that has become irreversible between two attempts does not make the second unless someone says so.
  for (const { label, round, irreversible, current } of [...state.ready, ...state.delayed]) {
    const isBetweenAttempts = current.continues || (current.failedAttempts > 0 && current.mayHaveActed);
    if (!irreversible || !isBetweenAttempts || current.resolution) continue;
    const message = `"${label}" is irreversible now, and an earlier attempt may have taken effect`;
    turn.emit({ type: 'node-failed', label, round, code: 'interrupted', message });
  }
  askAgainAfterDefaults(turn, filled);
}

/** What a migration would do. Throws `RemandError` if it is refused. */
export function planMigration(state: RunState, command: CommandOf<'migrate'>): Omit<Migration, 'dryRun'> {
  const { plan, incompatible } = command;
  const { runId, by } = state.started;
  const refused = (reason: string): RemandError =>
    new RemandError('migration-refused', `run ${runId} cannot be migrated: ${reason}`);
  if (state.end?.isOver) throw endedError(state, 'migrated');
  if (incompatible.has('input')) throw refused(`its input no longer fits (${incompatible.get('input')})`);
  const starter = missingStarter(plan, by);
  if (starter) throw refused(starter);

  const changes = new Map<string, string>();
  for (const node of plan.graph.sorted) {
    const reason = changeOf(state, command, node, changes);
    if (reason) changes.set(node.label, reason);
  }
  const before = state.plan.graph.sorted.map(({ label }) => label);
  const removed = before.filter((label) => !plan.graph.find(label));
  for (const label of removed) changes.set(label, 'it is no longer in the workflow');

  const touched = before.filter((label) => isTouched(nodeOf(state, label)));
  const voided = touched.flatMap((label) => {
    const reason = changes.get(label);
    return reason === undefined ? [] : [{ label, reason }];
  });
  for (const { label, reason } of voided) {
    const { irreversible, current } = nodeOf(state, label);
    if (irreversible || (current.started && isIrreversible(plan.graph.find(label)))) {
      throw refused(`that would void "${label}", which is irreversible and has started (${reason})`);
    }
  }
  return {
    runId,
    from: state.plan.manifest.fingerprint,
    to: plan.manifest.fingerprint,
    kept: touched.filter((label) => !changes.has(label)),
    voided,
    added: plan.graph.sorted.map(({ label }) => label).filter((label) => !state.plan.graph.find(label)),
    removed,
  };
}

/** Why a node cannot be kept, given the verdicts on all that come before it. */
function changeOf(
  state: RunState,
  { plan, incompatible }: CommandOf<'migrate'>,
  node: ManifestNode,
  changes: ReadonlyMap<string, string>,
): string | undefined {
  const old = state.plan.graph.find(node.label);
  if (!old) return 'it is new';
  if (old.kind !== node.kind) return `its kind changed from ${old.kind} to ${node.kind}`;
  if (!waitsForAll(plan, old) || !waitsForAll(state.plan, node)) return 'what it waits for changed';
  if (!same(conditionOf(old), conditionOf(node))) return 'its condition changed';
  if (!same(peopleOf(old), peopleOf(node))) return 'its approvers changed';
  const problem = incompatible.get(node.label);
  if (problem !== undefined) return `its value no longer fits (${problem})`;
  const { status, current } = nodeOf(state, node.label);
  const target = current.refusal?.target;
  if (target !== undefined && !targetsOfNode(node).includes(target)) return 'its no lost its target';
  const isSuspended = current.resuming || (status === 'waiting' && current.started);
  if (node.kind === 'step' && !node.suspend && isSuspended) return 'it can no longer suspend';
  const upstream = node.needs.find((need) => changes.has(need));
  return upstream === undefined ? undefined : `it follows "${upstream}"`;
}

function waitsForAll(plan: Plan, { label, needs }: ManifestNode): boolean {
  return needs.every((need) => plan.graph.isUpstream(need, label));
}

/** Who may answer at a node, and how many must. */
function peopleOf(node: ManifestNode): unknown {
  const approvers = approversKey(approversOf(node));
  switch (node.kind) {
    case 'step':
    case 'check':
      return approvers;
    case 'approval': {
      const { escalate, quorum = 1, excludeStarter = false, distinctFrom = [] } = node;
      return [approvers, approversKey(escalate?.to), quorum, excludeStarter, distinctFrom.toSorted()];
    }
  }
}

function termsOfRule(rule: ManifestRule): object {
  const { description: _description, status: _status, provedBy: _provedBy, guards: _guards, ...terms } = rule;
  return { ...terms, approvers: approversKey(rule.approvers) };
}
