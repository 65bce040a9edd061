import { klona } from 'klona/json';
import { messageOf } from '../../errors.js';
import type { ServedRun } from '../../services.js';
import { StepError } from '../../step-error.js';
import type { ExecutionContext } from './execution.js';

/** Not enumerable, so that a handler which needs no services may still spread or print its context. */
const MISSING: PropertyDescriptor = {
  get() {
    const advice = 'give the engine "services", or the command line a module that exports them, with --app';
    throw new StepError(`this handler reads "services", and there are none: ${advice}`, { retry: false });
  },
};

/** Adds the engine's services to a context. It gives a promise only if they come from a function. */
export function addServices(
  context: object,
  execution: ExecutionContext,
  controller: AbortController,
): Promise<void> | undefined {
  const { services } = execution;
  const add = (value: unknown): undefined =>
    void Object.defineProperty(context, 'services', value === undefined ? MISSING : { value, enumerable: true });
  if (typeof services !== 'function') return add(services);
  return provide((run) => services(run), execution, controller.signal).then(add);
}

/** Whatever goes wrong here, the handler has not been called, so an irreversible step is not in doubt. */
async function provide(
  provider: (run: ServedRun) => unknown,
  { state, workflow, input }: ExecutionContext,
  signal: AbortSignal,
): Promise<unknown> {
  try {
    const { runId: id, by } = state.started;
    const services = await provider({ id, workflow: workflow.name, input: klona(input), startedBy: by });
    signal.throwIfAborted();
    if (services === undefined) throw new Error('it returned nothing');
    return services;
  } catch (cause) {
    throw new StepError(`the "services" function failed: ${messageOf(cause)}`, { noEffect: true, cause });
  }
}
