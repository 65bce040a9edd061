import { RemandError } from '../../errors.js';
import type { CommandOf } from '../commands.js';
import { isInDoubt, type NodeState } from '../state.js';
import { endedError } from './ending.js';
import type { Turn } from './turn.js';

// How a run goes on from failed nodes. An irreversible step that may have taken effect is in doubt, and is never
// called again until a person has said that it did not.

export function retry(turn: Turn, { by, outputs }: CommandOf<'retry'>): void {
  const { state } = turn;
  const { runId } = state.started;
  if (state.end?.isOver) throw endedError(state, 'retried');
  if (!state.end && state.failed.size === 0) {
    if (state.isJustResolved) return;
    throw new RemandError('nothing-to-retry', `no node of run ${runId} has failed: resume it instead`);
  }
  const failed = [...state.failed];
  const mended = failed.filter((node) => isInDoubt(node) && outputs?.has(node.label));
  const doubted = failed.find((node) => isInDoubt(node) && !mended.includes(node));
  if (doubted) throw inDoubtError(runId, doubted);
  turn.emit({ type: 'run-retried', labels: failed.map(({ label }) => label), by });
  for (const { label, round } of mended) turn.emit({ type: 'node-passed', label, round, output: outputs?.get(label) });
}

export function resolve(turn: Turn, { label, by, done, output }: CommandOf<'resolve'>): void {
  const { state } = turn;
  const { runId } = state.started;
  const node = state.nodes.get(label);
  if (!node || !isInDoubt(node)) {
    const last = node?.current.resolution;
    if (last?.by === by && last.done === done) return;
    const why = last ? `: ${last.by} has said that it ${last.done ? 'took' : 'did not take'} effect` : '';
    const others = [...state.failed].filter(isInDoubt).map((other) => `; "${other.label}" is`);
    const message = `${JSON.stringify(label.slice(0, 80))} of run ${runId} is not in doubt${why}${others.join('')}`;
    throw new RemandError('nothing-to-resolve', message);
  }
  if (!done && node.current.returned) throw inDoubtError(runId, node);
  turn.emit({ type: 'node-resolved', label, round: node.round, by, done });
  if (done) turn.emit({ type: 'node-passed', label, round: node.round, output });
}

function inDoubtError(runId: string, { label, current }: NodeState): RemandError {
  const message = current.returned
    ? `"${label}" of run ${runId} has taken effect, so it cannot run again: resolve it as done, with its output`
    : `"${label}" of run ${runId} is irreversible and may have taken effect: find out, then resolve it as done or not done`;
  return new RemandError('in-doubt', message);
}
