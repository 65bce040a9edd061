import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import { isScope } from '../../../schemas/manifest/nodes.js';
import type { RunEvent } from '../../../schemas/run/events.js';
import { findNode, idOf, isInDoubt, isLive, type NodeState, type RunState } from '../../machine/index.js';

/**
 * How a node stands, for people, the most pressing first. The machine's own status says only what it may do next: to
 * it a step that was stopped is `pending`, and one that was undone has `passed`.
 */
export const STANDINGS = [
  ...(['in doubt', 'undo failed', 'failed', 'not undone', 'being undone', 'to be undone', 'retrying'] as const),
  ...(['running', 'waiting', 'interrupted', 'refused', 'pending', 'stopped', 'undone', 'passed', 'declined'] as const),
  ...(['waived', 'not run', 'skipped'] as const),
];
export type Standing = (typeof STANDINGS)[number];

export interface NodeStanding {
  label: string;
  kind: ManifestNode['kind'];
  scope: string | undefined;
  standing: Standing;
  round: number;
  /** For a scope its items, and for a node in a scope that node in each of them. */
  items?: ItemStanding[];
}

export interface ItemStanding {
  /** Its place in the list, from 1. Addresses use this, so that they can be shared without its key. */
  position: number;
  /** Absent in an outline. */
  key?: string;
  standing: Standing;
  /** The node that gives it that standing, and the round of that node. */
  label: string;
  round: number;
}

/** `log` is the one that made the state. */
export function standingsOf(state: RunState, log: readonly RunEvent[]): NodeStanding[] {
  const { graph, manifest } = state.plan;
  const recorded = recordedStandings(log);
  const at = (label: string, item?: string): Pick<ItemStanding, 'label' | 'standing' | 'round'> => {
    const node = findNode(state, { label, item });
    const round = node?.round ?? 1;
    const standing = node ? standingOf(state, node, recorded.get(node.id)) : 'pending';
    return { label, standing, round };
  };
  return manifest.nodes.map((declared) => {
    const { label, kind, scope } = declared;
    const listed = scope !== undefined || isScope(declared) ? (state.scopes.get(scope ?? label)?.listed ?? []) : [];
    const outer = at(scope ?? label);
    if (listed.length === 0) return { ...outer, label, kind, scope };
    const items = listed.map(({ key, declined }, index): ItemStanding => {
      const place = { position: index + 1, key };
      if (scope !== undefined) return { ...place, ...at(label, key) };
      const members = graph.members(label).map((member) => at(member.label, key));
      const own = mostPressing(members.toReversed()) ?? outer;
      if (declined && !isUnsettled(own.standing)) return { ...place, ...at(declined.label, key), standing: 'declined' };
      return { ...place, ...own, standing: isDone(own.standing) ? 'passed' : own.standing };
    });
    const busiest = mostPressing(items)?.standing ?? outer.standing;
    // A tool itself never starts or passes: only its calls do.
    if (kind === 'tool') return { ...outer, kind, scope, items, standing: busiest };
    if (scope === undefined)
      return {
        ...outer,
        kind,
        scope,
        items,
        standing: outer.standing === 'running' && isUnsettled(busiest) ? busiest : outer.standing,
      };
    return {
      label,
      kind,
      scope,
      items,
      standing: busiest,
      round: items.reduce((most, { round }) => Math.max(most, round), 1),
    };
  });
}

export function mostPressing<Entry extends { standing: Standing }>(entries: readonly Entry[]): Entry | undefined {
  return entries.reduce<Entry | undefined>(
    (most, entry) => (most && rankOf(most.standing) <= rankOf(entry.standing) ? most : entry),
    undefined,
  );
}

export function rankOf(standing: Standing): number {
  return STANDINGS.indexOf(standing);
}

/** Whether something is going on at it, or has gone wrong. */
export function isUnsettled(standing: Standing): boolean {
  return rankOf(standing) < rankOf('pending');
}

function isDone(standing: Standing): boolean {
  return standing === 'passed' || standing === 'waived' || standing === 'skipped';
}

interface Recorded {
  standing: Standing;
  /** The round that it is true of, if not of every one. */
  round?: number;
}

/** What only the log tells, by the id of the node. */
function recordedStandings(log: readonly RunEvent[]): Map<string, Recorded> {
  const recorded = new Map<string, Recorded>();
  for (const event of log) {
    if (event.type === 'undo-passed') recorded.set(idOf(event), { standing: 'undone', round: event.round });
    const abandoned = event.type === 'run-cancelled' ? event.abandoned?.undos : undefined;
    for (const place of abandoned ?? []) recorded.set(idOf(place), { standing: 'not undone' });
  }
  return recorded;
}

function standingOf(state: RunState, node: NodeState, recorded: Recorded | undefined): Standing {
  const { label, status, round, undo, within, current } = node;
  if (isInDoubt(node)) return 'in doubt';
  if (undo) return undo.status === 'failed' ? 'undo failed' : undo.current.started ? 'being undone' : 'to be undone';
  if (recorded && (recorded.round ?? round) === round) return recorded.standing;
  // Such a failure is the run's own: the node could not even ask, so the machine has it as it was before.
  const { failure } = state.ending?.outcome ?? state.end ?? {};
  if (failure?.code === 'unanswerable' && idOf(failure) === node.id) return 'failed';
  switch (status) {
    case 'pending':
      if (!isLive(state, node)) return current.started ? 'stopped' : 'not run';
      return current.retryAt !== undefined ? 'retrying' : current.continues ? 'interrupted' : status;
    case 'refused': {
      const { declined } = within ?? state.ending?.outcome ?? state.end ?? {};
      return declined?.label === label ? 'declined' : status;
    }
    case 'skipped':
      return state.plan.graph.find(label)?.kind === 'approval' ? 'waived' : status;
    default:
      return status;
  }
}
