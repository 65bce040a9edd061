import type { Declared } from '../schemas/declaration/calls.js';
import { analyseRuns, withResults } from './analysis/index.js';
import { checkSemantics, checkStructure } from './checks/index.js';
import { followsFromRuleFault } from './checks/rule-unproven.js';
import type { Finding } from './diagnostics/finding.js';
import type { LoweredConfig } from './lower/config.js';
import { lower } from './lower/lower.js';
import type { Lowered } from './lower/lowered.js';

export interface Analysed {
  /** Ready for `manifestOf`, unless there are structural findings. */
  readonly workflow: Lowered;
  /** Faults that leave the workflow without a meaning. */
  readonly structural: readonly Finding[];
  /** Faults of a workflow that could run, but might break the promise. */
  readonly semantic: readonly Finding[];
}

/** Lowers and checks one declaration. It touches no file. */
export function analyse(declaration: Declared<'workflow'>, configs: readonly LoweredConfig[]): Analysed {
  const lowered = lower(declaration, configs);
  const { workflow, findings } = checkStructure(lowered.workflow);
  const analysis = analyseRuns(workflow);
  const semantic = checkSemantics(workflow, analysis);
  const follows = followsFromRuleFault(semantic);
  return {
    workflow: withResults(workflow, analysis),
    structural: [...lowered.findings, ...findings],
    semantic: semantic.filter((finding) => !follows(finding)),
  };
}
