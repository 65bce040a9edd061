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

/** A loader may bring in a second copy of this package, and two listeners would each leave the exit to the other. */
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

/** Listens for stray errors until the function that it gives is called. */
export function guardProcess(close: () => Promise<void>): () => void {
  if (guard.engines.size === 0) process.on('uncaughtException', guard.listener);
  guard.engines.add(close);
  return () => {
    if (guard.engines.delete(close) && guard.engines.size === 0) process.off('uncaughtException', guard.listener);
  };
}

function listener(error: Error): void {
  const onStray = guard.handlers.getStore();
  onStray?.(error);
  // An application that listens too has taken the decision on itself.
  if (onStray || process.listenerCount('uncaughtException') > 1) return;
  void Promise.allSettled([...guard.engines].map((close) => close())).then(() => {
    process.off('uncaughtException', guard.listener);
    return Promise.reject(error);
  });
}
