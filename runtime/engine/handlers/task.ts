import type { Job, Plan, RunState } from '../../machine/index.js';
import type { Prepared } from '../sessions/preparation.js';

/** A job, with the run and the code that it belongs to. */
export interface Task extends Prepared {
  readonly job: Job;
  readonly state: RunState;
  /** What the run was pinned to when the job started. */
  readonly plan: Plan;
}
