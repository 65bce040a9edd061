import type { Ending } from '../../schemas/manifest/manifest.js';
import { endsForGood, type Place, type RunEvent } from '../../schemas/run/events.js';
import type { Engine } from '../engine/api.js';
import { plansOf } from '../engine/log/replay.js';
import { apply, findNode, fold, isInDoubt, type NodeState, type RunState } from '../machine/index.js';

export const OBSTACLE_CODES = ['in-doubt', 'undo-failed', 'finally-failed'] as const;

/** How a run was ending at one event, and what that event left for a person to mend before it can. */
export interface EndingProgress {
  ending: Ending;
  obstacles: (Place & { code: (typeof OBSTACLE_CODES)[number] })[];
}

/**
 * By `seq`, for those of these events that came while their run was ending. The log is replayed, since the run as it is
 * now would not say at which event an obstacle arose, and each must be announced once.
 */
export async function endingProgress(
  engine: Engine,
  runId: string,
  events: readonly RunEvent[],
): Promise<ReadonlyMap<number, EndingProgress>> {
  const progress = new Map<number, EndingProgress>();
  const wanted = new Set(events.filter(mayObstruct).map(({ seq }) => seq));
  if (wanted.size === 0) return progress;
  // Most failures come in a run that goes on, whose whole log need not be read again for each of them.
  const { ending, ended } = await engine.get(runId);
  const log = ending || ended ? await engine.events(runId) : [];
  const start = log.findIndex(({ type }) => type === 'run-ending');
  if (start < 0) return progress;
  const plans = await plansOf(engine, runId, log);
  const state = fold(log.slice(0, start), plans);
  for (const event of log.slice(start)) {
    apply(state, event, plans);
    if (state.ending && wanted.has(event.seq)) {
      progress.set(event.seq, { ending: state.ending.outcome.status, obstacles: obstaclesAt(event, state) });
    }
  }
  return progress;
}

function mayObstruct(event: RunEvent): boolean {
  if (event.type === 'node-failed' || event.type === 'undo-failed') return event.retryAt === undefined;
  return event.type === 'run-ending' || (event.type === 'run-failed' && !endsForGood(event));
}

function obstaclesAt(event: RunEvent, state: RunState): EndingProgress['obstacles'] {
  if (event.type === 'undo-failed') return [{ code: 'undo-failed', label: event.label, item: event.item }];
  if (event.type === 'run-ending') return [...state.failed].flatMap(obstacleOf);
  const node = event.type === 'node-failed' && findNode(state, event);
  return node ? obstacleOf(node) : [];
}

/** Any other step that has failed is simply left behind. */
function obstacleOf(node: NodeState): EndingProgress['obstacles'] {
  const { label, item, role } = node;
  if (isInDoubt(node)) return [{ code: 'in-doubt', label, item }];
  if (role === 'undo') return [{ code: 'undo-failed', label, item }];
  return role === 'finally' ? [{ code: 'finally-failed', label }] : [];
}
