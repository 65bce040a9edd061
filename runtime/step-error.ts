import { type Duration, durationSchema } from '../schemas/declaration/duration.js';
import { RemandError } from './errors.js';

export interface StepErrorOptions extends ErrorOptions {
  /** `false` ends the node's retries. A duration is how long the next one waits, if there is one left. */
  retry?: false | Duration | undefined;
  /** Nothing happened, so an irreversible step is not in doubt and `retry` may call it again. */
  noEffect?: true | undefined;
}

const BRAND = Symbol.for('remand.step-error');

/** For a handler to throw, when it knows more than that it has failed. */
export class StepError extends Error {
  override readonly name: string = 'StepError';
  readonly retryMs: false | number | undefined;
  readonly noEffect: true | undefined;

  constructor(message: string, { retry, noEffect, ...options }: StepErrorOptions = {}) {
    super(message, options);
    const delay = retry === undefined || retry === false ? undefined : durationSchema.safeParse(retry);
    if (delay?.error) {
      const problem = `StepError's retry: ${delay.error.issues[0]?.message}, or false`;
      throw new RemandError('option-invalid', problem, {}, { cause: new Error(message, options) });
    }
    this.retryMs = retry === false ? false : delay?.data;
    this.noEffect = noEffect === true ? true : undefined;
    Object.defineProperty(this, BRAND, { value: true });
  }
}

/** Not `instanceof`: a loader may bring in a second copy of this package. */
export function isStepError(value: unknown): value is StepError {
  return typeof value === 'object' && value !== null && BRAND in value;
}
