import type { Run } from '../../../schemas/run/views.js';
import { needsDriver, needsUpdate } from '../../machine/index.js';
import type { Writer } from '../log/run-queue.js';
import type { View } from '../log/runs.js';
import type { Transaction } from '../log/transaction.js';
import type { CallDependencies } from './dependencies.js';

interface DrivingWriter extends Pick<Writer, 'starts'> {
  /** Says whether the run is to be driven on from what it has decided. */
  decide(transaction: Transaction): boolean;
}

/**
 * Stores a decision. If it leaves work that this engine can begin, a session joins the same transaction, so the decision
 * and the starts that it frees are one append, and the result is the run once it has paused or ended. In any other case
 * the result is that of `otherwise`.
 */
export function writeAndDrive<Other>(
  { runs, registry, driver, show }: CallDependencies,
  runId: string,
  writer: DrivingWriter,
  otherwise: View<Other>,
): Promise<Run | Other> {
  let driving: { run: Promise<Run>; stop: AbortController } | undefined;
  const decide = (transaction: Transaction): void => {
    if (!writer.decide(transaction) || !driver.isOpen) return;
    const { state } = transaction;
    const loaded = registry.findDriver(state.plan.manifest.fingerprint);
    if (!loaded || !needsDriver(state) || needsUpdate(state, loaded.plan)) return;
    const stop = new AbortController();
    driving = { stop, run: driver.drive(runId, show, { signal: stop.signal }) };
    driving.run.catch(() => {});
  };
  const undo = (): void => {
    driving?.stop.abort();
    driving = undefined;
  };
  const view: View<Run | Other> = (state, replica) => driving?.run ?? otherwise(state, replica);
  return runs.write(runId, { starts: writer.starts, decide, undo }, view);
}

/** Shows a run, which is first driven until it pauses or ends if the caller asked for that. */
export function showDriven({ driver, show }: CallDependencies, drive: boolean): View<Run> {
  return drive ? (state, replica) => driver.resumeFrom(state, replica, show) : show;
}
