/** The key under which a context has a function that gives its `AttemptControl`. It is not part of the public API. */
export const CONTROL: unique symbol = Symbol.for('remand.control');

/** For adapters of libraries that catch errors on a handler's behalf, so that throwing would not fail the step. */
export interface AttemptControl {
  /** Fails the step at once, with no further attempt. */
  misused(message: string): void;
  /** The check runs when the handler returns. What it throws counts as thrown by the handler. */
  beforeReturn(check: () => void): void;
}
