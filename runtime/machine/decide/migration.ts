import { klona } from 'klona/json';
import { type Change, isWeaker, withoutOrigin } from '../../../schemas/changes/change.js';
import { compareManifests } from '../../../schemas/changes/compare.js';
import { hasUndo, isIrreversible } from '../../../schemas/manifest/nodes.js';
import { namePlace } from '../../../schemas/run/place.js';
import type { Migration } from '../../../schemas/run/views.js';
import { remembered } from '../../../schemas/values/remembered.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { allFrom, findNode } from '../lookup.js';
import type { Plan } from '../plan.js';
import { isClosed, isLive, isTouched } from '../standing.js';
import type { NodeState, RequestState, RunState } from '../state.js';
import { missingStarter } from '../views/permission.js';
import { isUndoable } from '../views/undos.js';
import { storedValues, valueId } from '../views/values.js';
import { withoutUndefined } from '../without-undefined.js';
import { closeRequestsOf, endedError, placesOf } from './ending.js';
import { findVoided, isOutdated, revokedRules } from './outdated.js';
import { placeOf, type Turn } from './turn.js';
import { askAgain, askAgainAfterDefaults, needsUpdate } from './updates.js';

const MOST_QUOTED = 3;

export function migrate(turn: Turn, command: CommandOf<'migrate'>): void {
  const { state } = turn;
  const { plan, by } = command;
  const voided = voidedBy(state, command);
  if (!needsUpdate(state, plan)) return;
  const changes = allowedChanges(state, command);
  const revoked = revokedRules(state, plan);
  const outdated = outdatedRequests(state, plan, voided);
  closeRequestsOf(turn, voided.keys(), 'superseded', 'the run was migrated');
  const { fingerprint } = plan.manifest;
  const filled = command.filled.filter((value) => {
    const node = value.part === 'output' || value.sent !== undefined ? undefined : findNode(state, value);
    return !node || !voided.has(node);
  });
  const pin = { fingerprint, manifest: plan.digest, filled: filled.length > 0 ? filled : undefined };
  const places = {
    voided: [...voided.keys()].filter(({ within }) => !within).map(({ label }) => label),
    voidedInItems: placesOf([...voided.keys()].filter(({ within }) => within)),
  };
  const allowWeaker = changes.some(isWeaker) || undefined;
  turn.emit({ type: 'run-migrated', ...pin, ...places, revoked, by, changes, allowWeaker }, plan);
  for (const request of outdated) {
    const what = request.opened.kind === 'hold' ? 'rules' : 'terms';
    if (state.open.has(request)) askAgain(turn, request, `its ${what} have changed`);
  }
  // A step that has become irreversible between two attempts does not make the second unless someone says so.
  for (const node of state.nodes.values()) {
    const { label, status, irreversible, current } = node;
    const isBetweenAttempts = current.continues || (current.failedAttempts > 0 && current.mayHaveActed);
    if (status !== 'pending' || !isLive(state, node) || !irreversible || !isBetweenAttempts || current.resolution)
      continue;
    const message = `"${label}" is irreversible now, and an earlier attempt may have taken effect`;
    turn.emit({ type: 'node-failed', ...placeOf(node), code: 'interrupted', message });
  }
  askAgainAfterDefaults(turn, filled);
}

/** All the runs of one version have the same changes, which take the solver to find. */
const CHANGES = new WeakMap<Plan, WeakMap<Plan, Change[]>>();

export function changesOf({ plan: before }: RunState, after: Plan): Change[] {
  const known = remembered(CHANGES, before, () => new WeakMap());
  return klona(remembered(known, after, () => compareManifests(before.manifest, after.manifest).map(withoutOrigin)));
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
  const voided = voidedBy(state, command);
  const before = state.plan.graph.sorted.map(({ label }) => label);
  const isKept = (node: NodeState): boolean => isTouched(node) && !voided.has(node);
  const dropped = storedValues(state).flatMap((value) => {
    const problem = value.sent === undefined ? undefined : incompatible.get(valueId(value));
    return problem ? { label: value.label, reason: `a message that it has not used no longer fits (${problem})` } : [];
  });
  return {
    runId: state.started.runId,
    from: state.plan.manifest.fingerprint,
    to: plan.manifest.fingerprint,
    kept: before.filter((label) => allFrom(state, undefined, label).some(isKept)),
    voided: [...[...voided].map(([{ label, item }, reason]) => withoutUndefined({ label, item, reason })), ...dropped],
    askedAgain: [...new Set(outdatedRequests(state, plan, voided).map(({ opened }) => opened.label))],
    added: plan.graph.sorted.map(({ label }) => label).filter((label) => !state.plan.graph.find(label)),
    removed: before.filter((label) => !plan.graph.find(label)),
  };
}

function outdatedRequests(state: RunState, plan: Plan, voided: ReadonlyMap<NodeState, string>): RequestState[] {
  const revoked = revokedRules(state, plan);
  return [...state.open].filter((request) => !voided.has(request.node) && isOutdated(state, plan, request, revoked));
}

/** Throws `RemandError` if the run cannot be migrated. */
function voidedBy(state: RunState, command: CommandOf<'migrate'>): Map<NodeState, string> {
  const { plan, incompatible } = command;
  const { runId, by } = state.started;
  const refused = (reason: string): RemandError =>
    new RemandError('migration-refused', `run ${runId} cannot be migrated: ${reason}`);
  if (isClosed(state)) throw endedError(state, 'migrated');
  if (incompatible.has('input')) throw refused(`its input no longer fits (${incompatible.get('input')})`);
  const starter = missingStarter(plan, by);
  if (starter) throw refused(starter);
  if (plan.manifest.exclusive !== state.plan.manifest.exclusive)
    throw refused(
      'that would change what it is exclusive on. Let it end under the code that it began with, or cancel it',
    );

  const voided = findVoided(state, command);
  for (const [node, reason] of voided) {
    if (node.irreversible || (node.current.started && isIrreversible(plan.graph.find(node.label)))) {
      throw refused(`that would void ${namePlace(node)}, which is irreversible and has started (${reason})`);
    }
  }
  const owed = [...[...voided.keys()].filter((node) => isUndoable(state.plan, node)), ...state.undos];
  const stranded = owed.find(({ label }) => {
    const declared = plan.graph.find(label);
    return !hasUndo(declared) || declared?.scope !== state.plan.graph.get(label).scope;
  });
  if (stranded) throw refused(`${namePlace(stranded)} is owed an undo, which the new version lacks`);
  return voided;
}
