// Searches for values under which a run reaches some moment, such as "this step starts and that gate was skipped". It
// may find a case that no run can reach, but never misses a real one. It knows:
//
// - what the schemas allow: types, enums, integers, bounds on numbers, and whether a list can be empty;
// - each item of a list that is written in the declaration;
// - whether a node ran, from its own condition, through any number of nodes;
// - that a value can be missing only if its schema is optional or its node can be skipped;
// - that the nodes which stand at one moment have all read the same values;
// - that an output can differ at a later moment only if a kickback can still reach its node, and the input never;
// - that a call which has run an irreversible step outlives a kickback with its old values, and that no approval in its
//   tool is waived in a later round.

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
