import { needsDriver, type RunState, storedValues } from '../../machine/index.js';
import type { LoadedWorkflow, Pin, WorkflowRegistry } from '../registry.js';
import { type Reader, reparse, requireCompatible } from '../values/stored.js';

/** The code that may drive a run, and how it reads what the run has stored. */
export interface Prepared {
  readonly code: LoadedWorkflow;
  readonly read: Reader;
}

export function pinOf({ started, plan }: RunState): Pin {
  return { id: started.runId, workflow: started.workflow, fingerprint: plan.manifest.fingerprint };
}

/** All that a new run holds was parsed by this very code. */
export function prepareStart(code: LoadedWorkflow): Prepared {
  return { code, read: (_label, _part, stored) => stored };
}

/** Throws unless some loaded code may drive the run and can read its values. */
async function prepare(registry: WorkflowRegistry, state: RunState): Promise<Prepared> {
  const pin = pinOf(state);
  const code = registry.driver(pin);
  return { code, read: requireCompatible(pin.id, await reparse(code, storedValues(state))) };
}

/** As `prepare`, but gives nothing for a run that has no work for a driver. */
export async function prepareResume(registry: WorkflowRegistry, state: RunState): Promise<Prepared | undefined> {
  const pin = pinOf(state);
  // A paused run has nothing to drive, but this is the moment to hear that the code no longer fits it.
  const isCheckable = registry.needsMigration(pin) || registry.canDrive(pin);
  if (!needsDriver(state) && (state.end || !isCheckable)) return undefined;
  const prepared = await prepare(registry, state);
  return needsDriver(state) ? prepared : undefined;
}

/**
 * As `prepare`, before a retry is sent, so that a run which could not be driven afterwards stays as it is. Gives
 * nothing for one that the machine will refuse to retry.
 */
export async function prepareRetry(registry: WorkflowRegistry, state: RunState): Promise<Prepared | undefined> {
  return (state.end?.retryable ?? true) ? prepare(registry, state) : undefined;
}

/** A session keeps to one version of the code, so it lets go of a run that was migrated under it. Another may go on. */
export function goesOnUnder(registry: WorkflowRegistry, left: RunState): boolean {
  return needsDriver(left) && registry.canDrive(pinOf(left));
}
