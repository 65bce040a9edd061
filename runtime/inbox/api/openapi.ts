import { z } from 'zod';
import { webhookMessageSchema } from '../../webhooks/message.js';
import { identitySchema } from '../identity.js';
import * as contract from './contract.js';

const RESULTS = {
  Request: contract.shownRequest,
  RequestPage: contract.requestPage,
  Run: contract.shownRun,
  RunPage: contract.runPage,
  Event: contract.shownEvent,
  EventPage: contract.eventPage,
  WorkflowList: contract.workflowList,
  Claim: contract.claimResult,
  Identity: identitySchema,
  Error: contract.errorBody,
  WebhookMessage: webhookMessageSchema,
};

interface Operation {
  path: string;
  name: string;
  summary: string;
  query?: z.ZodObject;
  /** Only a POST has one. */
  body?: z.ZodType;
  result?: keyof typeof RESULTS | 'stream';
  /** The caller may ask for no result. */
  isResultOptional?: boolean;
}

const OPERATIONS: readonly Operation[] = [
  { path: '/me', name: 'getIdentity', summary: 'Who the caller is', result: 'Identity' },
  { path: '/me/workflows', name: 'listWorkflows', summary: 'What the caller may start', result: 'WorkflowList' },
  {
    path: '/requests',
    name: 'listRequests',
    summary: 'The open requests that wait for the caller, oldest first',
    query: contract.requestsQuery,
    result: 'RequestPage',
  },
  { path: '/requests/{id}', name: 'getRequest', summary: 'One request, open or closed', result: 'Request' },
  {
    path: '/requests/{id}/answer',
    name: 'answerRequest',
    summary: 'Answers as the caller. Repeating the same answer is harmless',
    body: z.union([contract.decisionBody, contract.replyBody]),
    result: 'Run',
    isResultOptional: true,
  },
  {
    path: '/requests/{id}/claim',
    name: 'claimRequest',
    summary: 'Reserves a request for answers that carry the token',
    body: contract.claimBody,
    result: 'Claim',
  },
  { path: '/requests/{id}/release', name: 'releaseRequest', summary: 'Ends a claim', body: contract.releaseBody },
  {
    path: '/requests/{id}/delegate',
    name: 'delegateSeat',
    summary: 'Hands a seat on: your own, or any for an operator',
    body: contract.delegateBody,
    result: 'Request',
  },
  { path: '/runs', name: 'listRuns', summary: 'Runs, newest first', query: contract.runsQuery, result: 'RunPage' },
  {
    path: '/runs',
    name: 'startRun',
    summary: 'Starts a run, for an operator or one of its `starters`',
    body: contract.startBody,
    result: 'Run',
  },
  { path: '/runs/{id}', name: 'getRun', summary: 'One run', result: 'Run' },
  {
    path: '/runs/{id}/events',
    name: 'listEvents',
    summary: 'The log of a run',
    query: contract.eventsQuery,
    result: 'EventPage',
  },
  {
    path: '/runs/{id}/stream',
    name: 'watchRun',
    summary: 'The events and chunks of a run as they come, for its starter and admins',
    query: contract.streamQuery,
    result: 'stream',
  },
  {
    path: '/runs/{id}/send',
    name: 'sendMessage',
    summary: 'Gives a message to a wait, for an operator or one of its `senders`',
    body: contract.sendBody,
    result: 'Run',
    isResultOptional: true,
  },
  {
    path: '/runs/{id}/cancel',
    name: 'cancelRun',
    summary: 'Ends a run for good, for an operator or its starter',
    body: contract.cancelBody,
    result: 'Run',
  },
  {
    path: '/runs/{id}/retry',
    name: 'retryRun',
    summary: 'Goes on from the nodes that failed, for an operator',
    body: contract.retryBody,
    result: 'Run',
  },
  {
    path: '/runs/{id}/resolve',
    name: 'resolveStep',
    summary: 'Says whether a step in doubt took effect, for an operator',
    body: contract.resolveBody,
    result: 'Run',
  },
];

const STREAM = {
  200: {
    description: 'Each `data` is an Event, with its `seq` as the `id`, or a chunk. `Last-Event-ID` overrules `after`.',
    content: { 'text/event-stream': { schema: { type: 'string' } } },
  },
  204: { description: 'The run has ended, and no event follows that one.' },
};

const PREFER = {
  name: 'Prefer',
  in: 'header',
  description: 'Leaves the run out of the response, which for a run with many items is most of the cost.',
  schema: { const: 'return=minimal' },
};

/** As input, an object is open to further fields, which a later release may add to a result. */
const CONVERSION = { io: 'input', unrepresentable: 'any' } as const;

export function openApiDocument(server: string): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(RESULTS)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { ...CONVERSION, uri: (id) => reference(id).$ref });
  const paths: Record<string, object> = {};
  for (const each of OPERATIONS)
    paths[each.path] = { ...paths[each.path], [each.body ? 'post' : 'get']: describe(each) };
  const delivery = {
    requestBody: json(reference('WebhookMessage')),
    responses: { '2XX': { description: 'Received.' } },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Remand', version: '1' },
    servers: [{ url: server }],
    security: [{ token: [] }],
    paths,
    webhooks: { message: { post: { summary: 'Signed as Standard Webhooks specifies', security: [], ...delivery } } },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(Object.entries(schemas).map(([id, schema]) => [id, embedded(schema)])),
    },
  };
}

function describe({ path, name, summary, query, body, result, isResultOptional }: Operation): object {
  const id = path.includes('{id}') ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }] : [];
  const fields = Object.entries(query ? (z.toJSONSchema(query, CONVERSION).properties ?? {}) : {});
  return {
    operationId: name,
    summary,
    parameters: [
      ...id,
      ...fields.map(([field, schema]) => ({ name: field, in: 'query', schema })),
      ...(isResultOptional ? [PREFER] : []),
    ],
    requestBody: body && { required: true, ...json(embedded(z.toJSONSchema(body, CONVERSION))) },
    responses: {
      ...successOf(result),
      ...(isResultOptional && successOf(undefined)),
      default: { description: 'Refused.', ...json(reference('Error')) },
    },
  };
}

function successOf(result: Operation['result']): object {
  if (result === 'stream') return STREAM;
  return result ? { 200: { description: 'Done.', ...json(reference(result)) } } : { 204: { description: 'Done.' } };
}

function embedded({ $schema: _dialect, $id: _id, id: _name, ...schema }: z.core.JSONSchema.BaseSchema): object {
  return schema;
}

function reference(id: string): { $ref: string } {
  return { $ref: `#/components/schemas/${id}` };
}

function json(schema: object): object {
  return { content: { 'application/json': { schema } } };
}
