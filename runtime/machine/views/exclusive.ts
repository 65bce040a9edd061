import { valueAt } from '../../../schemas/manifest/condition.js';
import type { Json } from '../../../schemas/values/json.js';
import { keyOf, whyNoKey } from '../../../schemas/values/keys.js';
import { RemandError } from '../../errors.js';
import type { Plan } from '../plan.js';

/** The key that a run with this input must hold, if any. Throws `input-invalid` if the input has none. */
export function exclusiveKey({ manifest }: Plan, input: Json | undefined): true | string | undefined {
  const { name, exclusive } = manifest;
  if (typeof exclusive !== 'string') return exclusive;
  const value = valueAt(exclusive, (source) => (source === 'input' ? { ran: true, value: input } : undefined));
  const key = keyOf(value);
  if (key !== undefined) return key;
  const message = `${whyNoKey(value)}, and "${name}" lets one run at a time be under way for each value of it`;
  throw new RemandError('input-invalid', `${exclusive}: ${message}`, { issues: [{ path: exclusive, message }] });
}
