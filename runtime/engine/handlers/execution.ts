import type { RunState, StartExecution } from '../../machine/index.js';
import type { Workflow } from '../../workflow.js';

/** One call of a handler, with the run and the code that it belongs to. */
export interface ExecutionContext extends StartExecution {
  /** It goes on changing. Read only what was there at the execution's start. */
  readonly state: RunState;
  readonly workflow: Workflow;
  /** The engine's option, as it was given. */
  readonly services: unknown;
}
