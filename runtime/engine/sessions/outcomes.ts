import { RemandError } from '../../errors.js';
import type { Outcome } from '../../machine/index.js';
import { warn } from '../listener.js';
import type { Runs } from '../log/runs.js';
import type { Transaction } from '../log/transaction.js';

const RESEND_MS = 1000;
const SHORT_MESSAGE = 1000;

/** Gives the machine an outcome. One that the store could not hold becomes a failure that says so. */
export function settleIn(transaction: Transaction, execution: number, outcome: Outcome): void {
  const { executions, lost } = transaction.state;
  const label = (executions.get(execution) ?? lost.get(execution))?.label;
  if (label !== undefined)
    transaction.run({ type: 'settle', execution, outcome: storable(transaction, label, outcome) });
}

function storable(transaction: Transaction, label: string, outcome: Outcome): Outcome {
  if (outcome.kind === 'failed') {
    if (!transaction.whyTooLarge(outcome.returned?.value, outcome)) return outcome;
    const { kind, code, message, noEffect, retry } = outcome;
    return { kind, code, message: message.slice(0, SHORT_MESSAGE), noEffect, retry };
  }
  const value = outcome.kind === 'passed' ? outcome.output : outcome.kind === 'suspended' ? outcome.detail : undefined;
  const problem = transaction.whyTooLarge(value, outcome);
  return problem ? { kind: 'failed', code: 'output-invalid', message: `what "${label}" returned ${problem}` } : outcome;
}

/** Stores the outcome of an irreversible step that was given up on, and tries again for as long as the store is away. */
export async function storeLateOutcome(
  runs: Runs,
  { runId, execution, outcome }: { runId: string; execution: number; outcome: Outcome },
  resend: () => void,
): Promise<void> {
  try {
    await runs.write(
      runId,
      { starts: 'reading', decide: (transaction) => settleIn(transaction, execution, outcome) },
      () => {},
    );
  } catch (thrown) {
    if (!(thrown instanceof RemandError)) throw thrown;
    if (thrown.code === 'store-unavailable' || thrown.code === 'outcome-unknown') setTimeout(resend, RESEND_MS).unref();
    else warn(`an outcome in run ${runId} was not stored: ${thrown.message}`);
  }
}
