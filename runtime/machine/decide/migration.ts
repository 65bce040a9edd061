import { type Change, isWeaker, withoutOrigin } from '../../../schemas/changes/change.js';
import { compareManifests } from '../../../schemas/changes/compare.js';
import { isIrreversible } from '../../../schemas/manifest/nodes.js';
import type { Migration } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import type { Plan } from '../plan.js';
import { isTouched, nodeOf, type RunState } from '../state.js';
import { missingStarter } from '../views/permission.js';
import { endedError } from './ending.js';
import { isOutdated, revokedRules, whyVoided } from './outdated.js';
import { supersede } from './refusal.js';
import type { Turn } from './turn.js';
import { askAgain, askAgainAfterDefaults, needsUpdate } from './updates.js';

const MOST_QUOTED = 3;

export function migrate(turn: Turn, command: CommandOf<'migrate'>): void {
  const { state } = turn;
  const { plan, by } = command;
  const planned = planMigration(state, command);
  const voided = planned.voided.map(({ label }) => label);
  if (!needsUpdate(state, plan)) return;
  const changes = allowedChanges(state, command);
  const revoked = revokedRules(state, plan);
  supersede(turn, voided, 'the run was migrated');
  const { fingerprint } = plan.manifest;
  const filled = command.filled.filter(({ label, part }) => part === 'output' || !voided.includes(label));
  const pin = { fingerprint, manifest: plan.digest, filled: filled.length > 0 ? filled : undefined };
  const allowWeaker = changes.some(isWeaker) || undefined;
  turn.emit({ type: 'run-migrated', ...pin, voided, revoked, by, changes, allowWeaker }, plan);
  const outdated = new Set(planned.askedAgain);
  for (const request of [...state.open].filter(({ opened }) => outdated.has(opened.label))) {
    const what = request.opened.kind === 'hold' ? 'rules' : 'terms';
    if (state.open.has(request)) askAgain(turn, request, `its ${what} have changed`);
  }
  // A step that has become irreversible between two attempts does not make the second unless someone says so.
  for (const { label, round, irreversible, current } of [...state.ready, ...state.delayed]) {
    const isBetweenAttempts = current.continues || (current.failedAttempts > 0 && current.mayHaveActed);
    if (!irreversible || !isBetweenAttempts || current.resolution) continue;
    const message = `"${label}" is irreversible now, and an earlier attempt may have taken effect`;
    turn.emit({ type: 'node-failed', label, round, code: 'interrupted', message });
  }
  askAgainAfterDefaults(turn, filled);
}

export function changesOf(state: RunState, plan: Plan): Change[] {
  return compareManifests(state.plan.manifest, plan.manifest).map(withoutOrigin);
}

/** The changes that a migration makes. Throws `RemandError` if one is weaker, unless a named person allows that. */
export function allowedChanges(state: RunState, { plan, by, allowWeaker }: CommandOf<'migrate'>): Change[] {
  const changes = changesOf(state, plan);
  const weaker = changes.filter(isWeaker).map(({ message }) => message);
  if (weaker.length === 0 || (allowWeaker && by !== undefined)) return changes;
  const more = weaker.length > MOST_QUOTED ? [`and ${weaker.length - MOST_QUOTED} more`] : [];
  const quoted = [...weaker.slice(0, MOST_QUOTED), ...more].join('; ');
  const help = allowWeaker
    ? 'allowWeaker needs `by`, to say who allows it'
    : 'allow that with allowWeaker (--allow-weaker)';
  const message = `run ${state.started.runId} was not migrated, as that would weaken it (${quoted}): ${help}`;
  throw new RemandError('migration-weakens', message, { changes });
}

/** What a migration would do to the run. Throws `RemandError` if it cannot be done. */
export function planMigration(state: RunState, command: CommandOf<'migrate'>): Omit<Migration, 'changes' | 'dryRun'> {
  const { plan, incompatible } = command;
  const { runId, by } = state.started;
  const refused = (reason: string): RemandError =>
    new RemandError('migration-refused', `run ${runId} cannot be migrated: ${reason}`);
  if (state.end?.isOver) throw endedError(state, 'migrated');
  if (incompatible.has('input')) throw refused(`its input no longer fits (${incompatible.get('input')})`);
  const starter = missingStarter(plan, by);
  if (starter) throw refused(starter);

  const reasons = new Map<string, string>();
  for (const node of plan.graph.sorted) {
    const reason = whyVoided(state, command, node, reasons);
    if (reason) reasons.set(node.label, reason);
  }
  const before = state.plan.graph.sorted.map(({ label }) => label);
  const removed = before.filter((label) => !plan.graph.find(label));
  for (const label of removed) reasons.set(label, 'it is no longer in the workflow');

  const touched = before.filter((label) => isTouched(nodeOf(state, label)));
  const voided = touched.flatMap((label) => {
    const reason = reasons.get(label);
    return reason === undefined ? [] : [{ label, reason }];
  });
  for (const { label, reason } of voided) {
    const { irreversible, current } = nodeOf(state, label);
    if (irreversible || (current.started && isIrreversible(plan.graph.find(label)))) {
      throw refused(`that would void "${label}", which is irreversible and has started (${reason})`);
    }
  }
  const standing = [...state.open].filter(({ opened }) => !reasons.has(opened.label));
  const revoked = revokedRules(state, plan);
  return {
    runId,
    from: state.plan.manifest.fingerprint,
    to: plan.manifest.fingerprint,
    kept: touched.filter((label) => !reasons.has(label)),
    voided,
    askedAgain: standing
      .filter((request) => isOutdated(state, plan, request, revoked))
      .map(({ opened }) => opened.label),
    added: plan.graph.sorted.map(({ label }) => label).filter((label) => !state.plan.graph.find(label)),
    removed,
  };
}
