import type { Run } from '../../../schemas/run/views.js';
import type { Start } from '../../machine/index.js';
import type { View } from '../log/runs.js';
import type { Transaction } from '../log/transaction.js';
import type { LoadedWorkflow } from '../registry.js';
import { checkRepeatedStart, parseStart } from '../values/starts.js';
import type { CallDependencies } from './dependencies.js';
import { writeAndDrive } from './driving.js';
import type { parseOptions } from './options.js';

export async function startRun(
  dependencies: CallDependencies,
  loaded: LoadedWorkflow,
  input: unknown,
  { drive, trace, ...identity }: ReturnType<typeof parseOptions.start> & Pick<Start, 'trace'>,
): Promise<Run> {
  const { runs, registry, driver, show } = dependencies;
  const start = await parseStart(loaded, input, identity);
  const mayDrive = (fingerprint: string): boolean =>
    drive && driver.isOpen && registry.findDriver(fingerprint) !== undefined;
  const decide = (transaction: Transaction): boolean => {
    if (transaction.runExists) {
      checkRepeatedStart(transaction.state.started, start, identity.via);
      return false;
    }
    if (start.inputError) throw start.inputError;
    transaction.requireRoom('input-invalid', 'input', start.input);
    transaction.begin({ ...start, trace });
    return drive;
  };
  const view: View<Run> = (state, replica) =>
    mayDrive(state.plan.manifest.fingerprint) ? driver.resumeFrom(state, replica, show) : show(state, replica);
  // Only the store knows whether its turn has come, and reading the run lets it begin if so.
  return writeAndDrive(dependencies, start.runId, { starts: 'creating', decide }, (state, replica) =>
    state.isQueued ? runs.read(start.runId, view) : view(state, replica),
  );
}
