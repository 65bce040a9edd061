import { nameKey } from '../../../schemas/manifest/people.js';
import type { TakenAnswer } from '../../../schemas/run/events.js';
import { recipientsOf, scopeOf } from '../lookup.js';
import { isClosed } from '../standing.js';
import type { NodeState, RunState } from '../state.js';
import { closeRequest } from './ending.js';
import type { No } from './refusal.js';
import type { Turn } from './turn.js';

/** Where and when the question was put, by a request or by the start of a check. */
interface Asked {
  readonly node: NodeState;
  readonly round: number;
  readonly targets: readonly string[];
}

type LateNo = No & Pick<TakenAnswer, 'groups' | 'via'>;

/**
 * A no that comes after its question was settled decides nothing and costs nothing, but it is logged, once. Gives the
 * step that will find its note, if the run can still call one.
 */
export function keepLateNote(turn: Turn, { node: gate, round, targets }: Asked, no: LateNo): string | undefined {
  const { state } = turn;
  const { label, item } = gate;
  const { by, note, groups, via } = no;
  const usable = isClosed(state) || gate.within?.declined ? [] : targets.filter((step) => state.plan.graph.find(step));
  const target = usable.find((step) => step === no.target) ?? usable[0];
  const isRepeat = gate.sent.some(
    ({ finding }) =>
      finding.round === round && finding.note === note && nameKey(finding.by ?? '') === nameKey(by ?? ''),
  );
  if (isRepeat) return target;
  const items = target === undefined ? undefined : itemsFor(state, gate, target, no.items);
  turn.emit({ type: 'late-no', label, item, round, by, note, target, items, groups, via });
  // A suspended step asked its question without this note. Closing the request has its handler called again.
  for (const { lastRequests } of recipientsOf(state, gate, { target, items })) {
    const pause = lastRequests.suspend;
    if (pause && state.open.has(pause))
      closeRequest(turn, pause, 'superseded', `a further note came from ${by ?? 'the check'} at "${label}"`);
  }
  return target;
}

/** For a target in an earlier scope: the items that the no picked, or else all. Their steps may be under way again. */
function itemsFor(state: RunState, gate: NodeState, target: string, picked: No['items']): string[] | undefined {
  const { scope } = state.plan.graph.get(target);
  if (scope === undefined || gate.within) return undefined;
  const wanted = picked && new Set(picked);
  const keys = scopeOf(state, scope).listed.flatMap(({ key, declined }) => (declined ? [] : [key]));
  return wanted ? keys.filter((key) => wanted.has(key)) : keys;
}
