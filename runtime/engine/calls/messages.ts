import type { Run } from '../../../schemas/run/views.js';
import { RemandError } from '../../errors.js';
import { isRepeatedMessage } from '../../machine/index.js';
import type { Transaction } from '../log/transaction.js';
import { readUpdated, unlessStopped } from '../sessions/updates.js';
import { parseMessage } from '../values/forms.js';
import type { CallDependencies } from './dependencies.js';
import { parseOptions } from './options.js';

export async function sendMessage(
  { runs, registry, show }: CallDependencies,
  runId: string,
  { label, value: given, options }: { label: unknown; value: unknown; options: unknown },
): Promise<Run> {
  if (typeof label !== 'string') throw new RemandError('option-invalid', 'expected the label of a wait, as a string');
  const { via, ...rest } = parseOptions.send(options);
  const message = { label, ...rest };
  const parsed = await readUpdated(
    runs,
    runId,
    (state) => unlessStopped(state, registry.find(state.plan.manifest.fingerprint)),
    async (state, replica) =>
      isRepeatedMessage(state, message)
        ? { repeated: await show(state, replica) }
        : { value: await parseMessage(given, label, state, registry, via) },
  );
  if (parsed.repeated) return parsed.repeated;
  const decide = (transaction: Transaction): void => {
    transaction.requireRoom('message-invalid', 'message', parsed.value);
    transaction.run({ type: 'send', ...message, value: parsed.value });
  };
  return runs.write(runId, { decide }, show);
}
