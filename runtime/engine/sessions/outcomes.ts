import { RemandError } from '../../errors.js';
import type { Outcome } from '../../machine/index.js';
import type { LateOutcome } from '../handlers/executions.js';
import { outline } from '../handlers/thrown.js';
import { warn } from '../listener.js';
import type { Runs } from '../log/runs.js';
import type { Transaction } from '../log/transaction.js';
import { isStoreFailure } from '../store.js';

const RESEND_MS = 1000;
const SHORT_MESSAGE = 1000;

/** Gives the machine an outcome. One that the store could not hold becomes a failure that says so. */
export function settleIn(transaction: Transaction, execution: number, outcome: Outcome): void {
  const { executions, lost } = transaction.state;
  const label = (executions.get(execution) ?? lost.get(execution))?.node.label;
  if (label !== undefined)
    transaction.run({ type: 'settle', execution, outcome: storable(transaction, label, outcome) });
}

function storable(transaction: Transaction, label: string, outcome: Outcome): Outcome {
  if (outcome.kind === 'failed') {
    if (!transaction.whyTooLarge(outcome.returned?.value, outcome)) return outcome;
    const { kind, code, message, noEffect, retry } = outcome;
    return { kind, code, message: message.slice(0, SHORT_MESSAGE), noEffect, retry };
  }
  const value =
    outcome.kind === 'passed'
      ? outcome.output
      : outcome.kind === 'suspended'
        ? [outcome.detail, outcome.prefill]
        : undefined;
  const problem = transaction.whyTooLarge(value, outcome);
  return problem ? { kind: 'failed', code: 'output-invalid', message: `what "${label}" returned ${problem}` } : outcome;
}

/** Stores the outcome of an irreversible step that was given up on, and tries again for as long as the store is away. */
export async function storeLateOutcome(runs: Runs, late: LateOutcome, resend: () => void): Promise<void> {
  const { runId, execution, outcome } = late;
  try {
    await runs.write(
      runId,
      { starts: 'reading', decide: (transaction) => settleIn(transaction, execution, outcome) },
      () => {},
    );
  } catch (thrown) {
    if (!(thrown instanceof RemandError)) throw thrown;
    if (isStoreFailure(thrown)) setTimeout(resend, RESEND_MS).unref();
    else warnOfLoss(late, thrown.message);
  }
}

/** The warning is all that is left of it, and it is what a person needs in order to resolve the step. */
export function warnOfLoss({ runId, label, outcome }: LateOutcome, reason: string): void {
  const output = outcome.kind === 'passed' && outcome.output !== undefined ? ` with ${outline(outcome.output)}` : '';
  const how = outcome.kind === 'failed' ? `failed (${outcome.message})` : `succeeded${output}`;
  warn(`"${label}" of run ${runId} has ${how} after it was given up on, and that was not stored: ${reason}`);
}
