import type { Analysis } from '../analysis/index.js';
import type { Finding } from '../diagnostics/finding.js';
import type { Lowered, RuleSource } from '../lower/lowered.js';

/** A pure function. It reports nothing that merely follows from an error at a `broken` node. */
export type Check = (workflow: Lowered) => Finding[];

/** A check of what can happen in a run. It rests nothing on a node that the analysis calls `doubtful`. */
export type SemanticCheck = (workflow: Lowered, analysis: Analysis) => Finding[];

export interface Project {
  /** The workflows that were asked for, and all others that their configs guard. */
  readonly workflows: readonly Lowered[];
  /** The rules of every config. Each is the `source` of one rule in each workflow that the config guards. */
  readonly configRules: readonly RuleSource[];
  /** False if a declaration could not be loaded, so that a rule may select something unseen. */
  readonly complete: boolean;
}

export type ProjectCheck = (project: Project) => Finding[];
