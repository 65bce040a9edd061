import type { Run } from '../../../schemas/run/views.js';
import type { Start } from '../../machine/index.js';
import type { View } from '../log/runs.js';
import type { Transaction } from '../log/transaction.js';
import type { LoadedWorkflow } from '../registry.js';
import { checkRepeatedStart, parseStart } from '../values/starts.js';
import type { CallDependencies } from './dependencies.js';
import type { parseOptions } from './options.js';

export async function startRun(
  { runs, registry, driver, show }: CallDependencies,
  loaded: LoadedWorkflow,
  input: unknown,
  { drive, trace, ...identity }: ReturnType<typeof parseOptions.start> & Pick<Start, 'trace'>,
): Promise<Run> {
  const start = await parseStart(loaded, input, identity);
  const mayDrive = (fingerprint: string): boolean =>
    drive && driver.isOpen && registry.findDriver(fingerprint) !== undefined;
  let driving: { run: Promise<Run>; stop: AbortController } | undefined;

  const decide = (transaction: Transaction): void => {
    if (transaction.runExists) {
      checkRepeatedStart(transaction.state.started, start, identity.via);
      return;
    }
    if (start.inputError) throw start.inputError;
    transaction.requireRoom('input-invalid', 'input', start.input);
    transaction.begin({ ...start, trace });
    if (!mayDrive(start.plan.manifest.fingerprint) || transaction.state.isQueued) return;
    // Joining a session from within the transaction lets the first steps start in the same append.
    const stop = new AbortController();
    driving = { stop, run: driver.drive(start.runId, show, { signal: stop.signal }) };
    driving.run.catch(() => {});
  };
  const undo = (): void => {
    driving?.stop.abort();
    driving = undefined;
  };
  return runs.write(start.runId, { starts: 'creating', decide, undo }, (state, replica) => {
    if (driving) return driving.run;
    const view: View<Run> = (stored, kept) =>
      mayDrive(stored.plan.manifest.fingerprint) ? driver.resumeFrom(stored, kept, show) : show(stored, kept);
    // Only the store knows whether its turn has come, and reading the run lets it begin if so.
    return state.isQueued ? runs.read(start.runId, view) : view(state, replica);
  });
}
