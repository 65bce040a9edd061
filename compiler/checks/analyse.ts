import type { Declared } from '../../schemas/declaration/calls.js';
import type { Problem } from '../diagnostics/problem.js';
import type { LoweredConfig } from '../lower/config.js';
import { lower } from '../lower/lower.js';
import type { Lowered } from '../lower/lowered.js';
import { analyseRuns, withResults } from './analysis.js';
import { checkSemantics, checkStructure } from './index.js';
import { followsFromRuleFault } from './rule-unproven.js';

export interface Analysed {
  /** Ready for `manifestOf`, unless there are structural problems. */
  readonly workflow: Lowered;
  /** Faults that leave the workflow without a meaning. */
  readonly structural: readonly Problem[];
  /** Faults of a workflow that could run, but might go wrong in some run. */
  readonly semantic: readonly Problem[];
}

/** Lowers and checks one declaration. It touches no file. */
export function analyse(declaration: Declared<'workflow'>, configs: readonly LoweredConfig[]): Analysed {
  const lowered = lower(declaration, configs);
  const { workflow, problems } = checkStructure(lowered.workflow);
  const analysis = analyseRuns(workflow);
  const semantic = checkSemantics(workflow, analysis);
  const follows = followsFromRuleFault(semantic);
  return {
    workflow: withResults(workflow, analysis),
    structural: [...lowered.problems, ...problems],
    semantic: semantic.filter((problem) => !follows(problem)),
  };
}
