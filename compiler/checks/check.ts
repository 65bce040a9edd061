import type { Problem } from '../diagnostics/problem.js';
import type { Lowered, RuleSource } from '../lower/lowered.js';
import type { Analysis } from './analysis.js';

/** A pure function. It reports nothing that merely follows from an error at a `broken` node. */
export type Check = (workflow: Lowered) => Problem[];

/** A check of what can happen in a run. It rests nothing on a node that the analysis calls `unreliable`. */
export type SemanticCheck = (workflow: Lowered, analysis: Analysis) => Problem[];

export interface Project {
  /** The workflows that were asked for, and all others that their configs guard. */
  readonly workflows: readonly Lowered[];
  /** The rules of every config. Each is the `source` of one rule in each workflow that the config guards. */
  readonly configRules: readonly RuleSource[];
  /** False if a declaration could not be loaded, so that a rule may select something unseen. */
  readonly complete: boolean;
}

export type ProjectCheck = (project: Project) => Problem[];
