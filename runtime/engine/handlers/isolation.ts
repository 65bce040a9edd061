import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';

// Users' code runs apart from whoever called the engine, and its stray errors are traced back to it.
//
// A rejection that nobody handles, or a throw in a timer, ends a Node process. Each handler runs in a context of its
// own, which such an error still has when it reaches the process, so only that handler need suffer. Any other error
// ends the process as it would have, once the engines have seen their irreversible steps out.

type OnStray = (error: unknown) => void;

interface Guard {
  readonly handlers: AsyncLocalStorage<OnStray>;
  /** How to close each engine that has called a handler. */
  readonly engines: Set<() => Promise<void>>;
  readonly listener: (error: Error) => void;
}

/** A loader may bring in a second copy of this package, and each must know the other's handlers. */
const GUARD = Symbol.for('remand.guard');
const guard: Guard = Reflect.get(process, GUARD) ?? { handlers: new AsyncLocalStorage(), engines: new Set(), listener };
Reflect.set(process, GUARD, guard);

const root = new AsyncResource('remand');
// This module may be loaded lazily, during some request. Node has no call that leaves every context, only its own keys.
for (const key of Object.getOwnPropertySymbols(root)) {
  if (/store|context_frame/i.test(key.description ?? '')) Reflect.deleteProperty(root, key);
}

/** Runs an action outside every `AsyncLocalStorage` context. Each has a scope of its own, so `enterWith` stays in it. */
export function detached<Result>(action: () => Result): Result {
  return root.runInAsyncScope(() => new AsyncResource('remand')).runInAsyncScope(action);
}

/** As `detached`. Whatever the action leaves behind that would end the process goes to `onStray` instead. */
export function isolated<Result>(action: () => Result, onStray: OnStray): Result {
  return detached(() => guard.handlers.run(onStray, action));
}

/**
 * Watches for stray errors until the function that it gives is called. It is no standing listener for
 * `uncaughtException`, since error reporters that find one leave the exit to it.
 */
export function guardProcess(close: () => Promise<void>): () => void {
  if (guard.engines.size === 0) process.prependListener('uncaughtExceptionMonitor', guard.listener);
  guard.engines.add(close);
  return () => {
    if (guard.engines.delete(close) && guard.engines.size === 0)
      process.off('uncaughtExceptionMonitor', guard.listener);
  };
}

/** Node calls this just before the listeners, so one that is added here still keeps the process alive. */
function listener(error: Error): void {
  const onStray = guard.handlers.getStore();
  // An application that listens has taken the decision on itself.
  if (!onStray && process.listenerCount('uncaughtException') > 0) return;
  process.once('uncaughtException', () => {});
  if (onStray) {
    onStray(error);
    return;
  }
  void Promise.allSettled([...guard.engines].map((close) => close())).then(() => {
    process.off('uncaughtExceptionMonitor', guard.listener);
    return Promise.reject(error);
  });
}
