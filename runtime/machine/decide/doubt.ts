import { namePlace } from '../../../schemas/run/place.js';
import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { findNode } from '../lookup.js';
import { isInDoubt, isLive } from '../standing.js';
import type { NodeState } from '../state.js';
import { endedError, placesOf } from './ending.js';
import { placeOf, type Turn } from './turn.js';

// How a run goes on from failed nodes. An irreversible step that may have taken effect is in doubt, and is never
// called again until a person has said that it did not.

export function retry(turn: Turn, { by, outputs }: CommandOf<'retry'>): void {
  const { state } = turn;
  const { runId } = state.started;
  if (state.end?.isOver) throw endedError(state, 'retried');
  // The work of a run that is ending stays as it failed, unless it is in doubt.
  const failed = [...state.failed].filter((node) => isLive(state, node) || isInDoubt(node));
  if (!state.end && failed.length === 0) {
    if (state.isJustResolved) return;
    if (state.ending) throw endedError(state, 'retried');
    throw new RemandError('nothing-to-retry', `no node of run ${runId} has failed: resume it instead`);
  }
  const mended = failed.filter((node) => isInDoubt(node) && outputs?.has(node.id));
  const doubted = failed.find((node) => isInDoubt(node) && !mended.includes(node));
  if (doubted) throw inDoubtError(runId, doubted);
  const steps = failed.filter(({ undoes }) => !undoes);
  turn.emit({
    type: 'run-retried',
    labels: steps.filter(({ item }) => item === undefined).map(({ label }) => label),
    inItems: placesOf(steps.filter(({ item }) => item !== undefined)),
    undos: placesOf(failed.filter(({ undoes }) => undoes)),
    by,
  });
  for (const node of mended) turn.emit({ type: 'node-passed', ...placeOf(node), output: outputs?.get(node.id) });
}

export function resolve(turn: Turn, { label, item, by, done, output }: CommandOf<'resolve'>): void {
  const { state } = turn;
  const { runId } = state.started;
  const node = findNode(state, { label, item });
  if (!node || !isInDoubt(node)) {
    const last = node?.current.resolution;
    if (last?.by === by && last.done === done) return;
    const why = last ? `: ${last.by} has said that it ${last.done ? 'took' : 'did not take'} effect` : '';
    const others = [...state.failed]
      .filter(isInDoubt)
      .slice(0, 5)
      .map((other) => `; ${namePlace(other)} is`);
    const message = `${namePlace({ label, item })} of run ${runId} is not in doubt${why}${others.join('')}`;
    throw new RemandError('nothing-to-resolve', message);
  }
  if (!done && node.current.returned) throw inDoubtError(runId, node);
  turn.emit({ type: 'node-resolved', ...placeOf(node), by, done });
  if (done) turn.emit({ type: 'node-passed', ...placeOf(node), output });
}

function inDoubtError(runId: string, node: NodeState): RemandError {
  const message = node.current.returned
    ? `${namePlace(node)} of run ${runId} has taken effect, so it cannot run again: resolve it as done, with its output`
    : `${namePlace(node)} of run ${runId} is irreversible and may have taken effect: find out, then resolve it as done or not done`;
  return new RemandError('in-doubt', message);
}
