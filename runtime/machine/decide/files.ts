import type { Artifact } from '../../../schemas/values/artifact.js';
import type { FileCheck } from '../commands.js';
import { allFrom, membersOf } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';

/** The files to which the yeses that let this node start are bound. */
export function boundFiles(state: RunState, node: NodeState): Artifact[] {
  const artifacts = yesesBefore(state, node).flatMap(({ current }) => current.artifacts ?? []);
  return [...new Map(artifacts.map((artifact) => [keyOf(artifact), artifact])).values()];
}

export function coversAll(checks: readonly FileCheck[], artifacts: readonly Artifact[]): boolean {
  const found = index(checks);
  return artifacts.every((artifact) => found.has(keyOf(artifact)));
}

/** Says which file is no longer what it was. One that nobody looked at counts as changed. */
export function changedFile(artifacts: readonly Artifact[], checks: readonly FileCheck[]): string | undefined {
  const found = index(checks);
  const changed = artifacts.find((artifact) => found.get(keyOf(artifact))?.sha256 !== artifact.sha256);
  return changed && `${changed.path} ${describeChange(found.get(keyOf(changed)))}`;
}

/**
 * Says which approved file keeps this node from starting. An irreversible step between the yes and the node may have
 * moved or used up the file, so once that has passed the file may be missing, but never different.
 */
export function changedBoundFile(state: RunState, node: NodeState, checks: readonly FileCheck[]): string | undefined {
  const missing = new Set(checks.filter(({ isMissing }) => isMissing).map(({ artifact }) => keyOf(artifact)));
  const needed = yesesBefore(state, node).flatMap((yes) => {
    const { artifacts = [] } = yes.current;
    const mayBeMissing = missing.size > 0 && hasTakenEffect(state, yes, node);
    return mayBeMissing ? artifacts.filter((artifact) => !missing.has(keyOf(artifact))) : artifacts;
  });
  return changedFile(needed, checks);
}

/**
 * The approvals upstream, and the held steps up to the node itself, whose yes is bound to files. What cleans up after a
 * run that did not pass follows no yes.
 */
function yesesBefore(state: RunState, node: NodeState): NodeState[] {
  const { bound, scopes, plan, ending } = state;
  if (node.undoes || (ending && ending.outcome.status !== 'passed')) return [];
  const outside = node.within?.outside;
  const candidates = [
    ...(outside ? [...outside.values()].filter(({ within }) => !within?.declined && !within?.call) : bound),
    ...(node.within ? membersOf(state, node.within) : []),
  ];
  for (const [label, scope] of outside ? [] : scopes)
    if (scope.node.status === 'passed' && plan.graph.isUpstream(label, node.label)) candidates.push(...scope.bound);
  return candidates.filter(
    (yes) => yes.current.artifacts && (yes === node || plan.graph.isUpstream(yes.label, node.label)),
  );
}

/** Whether an irreversible step that this yes let start has passed upstream of the node. */
function hasTakenEffect(state: RunState, yes: NodeState, node: NodeState): boolean {
  const { graph } = state.plan;
  return graph.ancestors(node.label).some(({ label, scope }) => {
    if (label !== yes.label && !graph.isUpstream(yes.label, label)) return false;
    const from = yes.within && yes.within.scope.node.label === scope ? yes : node;
    return allFrom(state, from, label).some(({ irreversible, status }) => irreversible && status === 'passed');
  });
}

function describeChange(check: FileCheck | undefined): string {
  if (check?.sha256 !== null) return 'has changed';
  return check.isMissing ? 'has vanished' : 'has become unreadable';
}

function index(checks: readonly FileCheck[]): Map<string, FileCheck> {
  return new Map(checks.map((check) => [keyOf(check.artifact), check]));
}

function keyOf({ sha256, path }: Artifact): string {
  return `${sha256} ${path}`;
}
