import type { Contract } from '../../schemas/run/contract.js';
import type { WatchOptions } from '../engine/api.js';
import { segmentOf } from '../presentation/segment.js';
import type { Client, WorkflowClient } from './api.js';
import { ApiError, type ClientOptions, Connection } from './connection.js';
import { watchRun } from './watch.js';

const runPath = (id: string): string => `/runs/${segmentOf(id)}`;
const requestPath = (id: string): string => `/requests/${segmentOf(id)}`;

/** A client of the HTTP API of `remand serve` or a mounted inbox. It needs only `fetch`. */
export function createClient(options: ClientOptions): Client {
  const connection = new Connection(options);
  const client: Client = {
    of: (workflow) => workflowClient(client, workflow),
    me: () => connection.get('/me'),
    workflows: () => connection.get('/me/workflows'),
    runs: (filter) => connection.get('/runs', filter),
    get: (id) => connection.get(runPath(id)),
    events: (id, page) => connection.get(`${runPath(id)}/events`, page),
    watch: (id, watching) => watchRun(connection, runPath(id), watching),
    start: (workflow, input, more) => connection.post('/runs', { ...more, workflow, input }),
    send: (id, label, value, more) => connection.post(`${runPath(id)}/send`, { ...more, label, value }),
    cancel: (id, body) => connection.post(`${runPath(id)}/cancel`, body),
    retry: (id) => connection.post(`${runPath(id)}/retry`),
    resolve: (id, label, resolution) => connection.post(`${runPath(id)}/resolve`, { ...resolution, label }),
    requests: (filter) => connection.get('/requests', filter),
    request: (id) => connection.get(requestPath(id)),
    answer: (id, answer) => connection.post(`${requestPath(id)}/answer`, answer),
    claim: (id, body) => connection.post(`${requestPath(id)}/claim`, body),
    release: async (id, body) => void (await connection.post(`${requestPath(id)}/release`, body)),
    delegate: (id, body) => connection.post(`${requestPath(id)}/delegate`, body),
  };
  return client;
}

/** A run or a request of another workflow is refused before anything is done to it, since its values have other types. */
function workflowClient<Types extends Contract>(client: Client, workflow: string): WorkflowClient<Types>;
function workflowClient(client: Client, workflow: string): Record<keyof WorkflowClient, unknown> {
  const own = <View extends { id: string; workflow: string }>(what: 'run' | 'request', view: View): View => {
    if (view.workflow === workflow) return view;
    throw new ApiError(
      404,
      `${what}-unknown`,
      `${what} ${view.id} is of workflow "${view.workflow}", not "${workflow}"`,
    );
  };
  const get: Client['get'] = async (id) => own('run', await client.get(id));
  const request: Client['request'] = async (id) => own('request', await client.request(id));
  const checked =
    <Rest extends unknown[], Result>(
      find: typeof get | typeof request,
      call: (id: string, ...rest: Rest) => Promise<Result>,
    ) =>
    async (id: string, ...rest: Rest): Promise<Result> =>
      call((await find(id)).id, ...rest);

  return {
    get,
    request,
    start: (input: unknown, options?: { id?: string }) => client.start(workflow, input, options),
    runs: (filter?: object) => client.runs({ ...filter, workflow }),
    requests: (filter?: object) => client.requests({ ...filter, workflow }),
    async *watch(id: string, options?: WatchOptions) {
      yield* client.watch((await get(id)).id, options);
    },
    events: checked(get, client.events),
    send: checked(get, client.send),
    cancel: checked(get, client.cancel),
    retry: checked(get, client.retry),
    resolve: checked(get, client.resolve),
    answer: checked(request, client.answer),
    claim: checked(request, client.claim),
    release: checked(request, client.release),
    delegate: checked(request, client.delegate),
  };
}
