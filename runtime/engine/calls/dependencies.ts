import type { Run } from '../../../schemas/run/views.js';
import type { Runs, View } from '../log/runs.js';
import type { WorkflowRegistry } from '../registry.js';
import type { Driver } from '../sessions/driver.js';
import type { Store } from '../store.js';

/** What every call of an engine works with. */
export interface CallDependencies {
  readonly store: Store;
  readonly runs: Runs;
  readonly registry: WorkflowRegistry;
  readonly driver: Driver;
  readonly show: View<Run>;
}
