import type { Artifact } from '../../../schemas/values/artifact.js';
import type { FileCheck } from '../commands.js';
import type { RunState } from '../state.js';

/** The files to which the yeses that let this node start are bound. */
export function boundFiles(state: RunState, label: string): Artifact[] {
  const files = new Map<string, Artifact>();
  for (const node of state.bound) {
    if (node.label !== label && !state.plan.graph.isUpstream(node.label, label)) continue;
    for (const artifact of node.current.artifacts ?? []) files.set(keyOf(artifact), artifact);
  }
  return [...files.values()];
}

export function coversAll(checks: readonly FileCheck[], artifacts: readonly Artifact[]): boolean {
  const found = index(checks);
  return artifacts.every((artifact) => found.has(keyOf(artifact)));
}

/** Says which file is no longer what it was. One that nobody looked at counts as changed. */
export function changedFile(artifacts: readonly Artifact[], checks: readonly FileCheck[]): string | undefined {
  const found = index(checks);
  const changed = artifacts.find((artifact) => found.get(keyOf(artifact)) !== artifact.sha256);
  if (!changed) return undefined;
  return `${changed.path} ${found.get(keyOf(changed)) === null ? 'has vanished or become unreadable' : 'has changed'}`;
}

function index(checks: readonly FileCheck[]): Map<string, string | null> {
  return new Map(checks.map(({ artifact, sha256 }) => [keyOf(artifact), sha256]));
}

function keyOf({ sha256, path }: Artifact): string {
  return `${sha256} ${path}`;
}
