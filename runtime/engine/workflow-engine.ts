import type { Contract } from '../../schemas/run/contract.js';
import { RemandError } from '../errors.js';
import type { Workflow } from '../workflow.js';
import type { Engine, RequestFilter, RunFilter, StartOptions, WorkflowEngine } from './api.js';

/**
 * An engine's calls for one workflow. A run or a request of another is refused before anything is done to it, so every
 * value here was parsed by the schemas from which the types were generated.
 */
export function workflowEngine<Types extends Contract>(
  engine: Engine,
  workflow: Workflow<unknown, unknown, Types>,
): WorkflowEngine<Types>;
export function workflowEngine(engine: Engine, workflow: Workflow): Record<keyof WorkflowEngine, unknown> {
  const { name } = workflow;
  const own = <View extends { id: string; workflow: string }>(what: 'run' | 'request', view: View): View => {
    if (view.workflow === name) return view;
    throw new RemandError(`${what}-unknown`, `${what} ${view.id} is of workflow "${view.workflow}", not "${name}"`);
  };
  const get: Engine['get'] = async (runId) => own('run', await engine.get(runId));
  const request: Engine['request'] = async (requestId) => own('request', await engine.request(requestId));
  const after =
    <Rest extends unknown[], Result>(
      find: typeof get | typeof request,
      call: (id: string, ...rest: Rest) => Promise<Result>,
    ) =>
    async (id: string, ...rest: Rest): Promise<Result> =>
      call.call(engine, (await find(id)).id, ...rest);

  return {
    get,
    request,
    start: (input: unknown, options?: StartOptions) => engine.start(workflow, input, options),
    runs: (filter?: RunFilter) => engine.runs({ ...filter, workflow: name }),
    requests: (filter?: RequestFilter) => engine.requests({ ...filter, workflow: name }),
    answer: after(request, engine.answer),
    delegate: after(request, engine.delegate),
    send: after(get, engine.send),
    resume: after(get, engine.resume),
    cancel: after(get, engine.cancel),
    retry: after(get, engine.retry),
    resolve: after(get, engine.resolve),
  };
}
