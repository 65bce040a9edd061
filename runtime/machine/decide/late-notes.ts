import { nameKey } from '../../../schemas/manifest/people.js';
import type { TakenAnswer } from '../../../schemas/run/events.js';
import { nodeOf } from '../state.js';
import { closeRequest } from './ending.js';
import type { No } from './refusal.js';
import type { Turn } from './turn.js';

/** Where and when the question was put, by a request or by the start of a check. */
interface Asked {
  readonly label: string;
  readonly round: number;
  readonly targets: readonly string[];
}

type LateNo = No & Pick<TakenAnswer, 'groups' | 'via'>;

/**
 * A no that comes after its question was settled decides nothing and costs nothing, but it is logged, once. Gives the
 * step that will find its note, if the run can still call one.
 */
export function keepLateNote(turn: Turn, { label, round, targets }: Asked, no: LateNo): string | undefined {
  const { state } = turn;
  const { by, note, groups, via } = no;
  const usable = state.end?.isOver ? [] : targets.filter((step) => state.plan.graph.find(step));
  const target = usable.find((step) => step === no.target) ?? usable[0];
  const isRepeat = nodeOf(state, label).sent.some(
    ({ finding }) =>
      finding.round === round && finding.note === note && nameKey(finding.by ?? '') === nameKey(by ?? ''),
  );
  if (isRepeat) return target;
  turn.emit({ type: 'late-no', label, round, by, note, target, groups, via });
  // A suspended step asked its question without this note. Closing the request has its handler called again.
  const pause = target === undefined ? undefined : nodeOf(state, target).lastRequests.suspend;
  if (pause && state.open.has(pause)) {
    closeRequest(turn, pause, 'superseded', `a further note came from ${by ?? 'the check'} at "${label}"`);
  }
  return target;
}
