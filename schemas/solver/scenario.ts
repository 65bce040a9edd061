import { Constraints, type LaterMoment, type Moment } from './constraints.js';
import type { Model } from './model.js';
import { satisfy } from './satisfy.js';
import type { Assignment } from './variables.js';

export interface Scenario {
  /** The values that bring it about. Empty when any will do. */
  values: Assignment[];
  /** The conditions were too tangled to rule it out, so it counts as possible. */
  undecided: boolean;
}

export const UNDECIDED: Scenario = { values: [], undecided: true };

/** Values under which a run can reach the moment, and then the later one; undefined when there are none. */
export function findScenario(model: Model, moment: Moment, later?: LaterMoment): Scenario | undefined {
  const constraints = new Constraints(model, later);
  const goal = {
    all: [constraints.holds(moment, false), later ? constraints.holds(later, true) : true, constraints.background()],
  };
  const initial = constraints.variables.domains();
  const found = satisfy(goal, initial);
  if (found === 'impossible') return undefined;
  if (found === 'undecided') return UNDECIDED;
  const unreadable = [...constraints.unreadable].map((key) => ({ key, value: undefined, later: false }));
  return { values: [...constraints.variables.assignments(initial, found), ...unreadable], undecided: false };
}
