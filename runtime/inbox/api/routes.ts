import { Hono, type HonoRequest } from 'hono';
import type { z } from 'zod';
import { parseJsonText, RoundedNumberError } from '../../../schemas/values/json-text.js';
import { invalid, parseArgument } from '../../engine/values/parse.js';
import type { ErrorCode } from '../../errors.js';
import { ANSWERED_BY } from '../../presentation/terms.js';
import { type Environment, pathId } from '../environment.js';
import { HttpError } from '../http-error.js';
import { identitySchema } from '../identity.js';
import { paged } from '../paging.js';
import {
  cancelBody,
  claimBody,
  decisionBody,
  delegateBody,
  eventsQuery,
  releaseBody,
  replyBody,
  requestsQuery,
  resolveBody,
  retryBody,
  runsQuery,
  sendBody,
  startBody,
} from './contract.js';
import { openApiDocument } from './openapi.js';
import { streamRun } from './stream.js';

export function apiRoutes(): Hono<Environment> {
  const app = new Hono<Environment>();
  app.get('/openapi.json', (context) => context.json(openApiDocument(context.var.site.links.to('/api'))));
  app.get('/me', (context) => context.json(identitySchema.parse(context.var.engine.viewer)));
  app.get('/me/workflows', (context) => {
    const manifests = context.var.engine.operations.startable();
    return context.json<object>({
      workflows: manifests.map(({ name, description, input }) => ({ name, description, input })),
    });
  });

  app.get('/requests', async (context) => {
    const query = parseArgument(requestsQuery, context.req.query(), 'option-invalid');
    const { items, next = null } = await paged(query.limit, (limit) =>
      context.var.engine.requests({ ...query, limit }),
    );
    return context.json<object>({ requests: items, next });
  });
  app.get('/requests/:id', async (context) => context.json<object>(await context.var.engine.request(pathId(context))));
  app.post('/requests/:id/answer', async (context) => {
    const { engine } = context.var;
    const [id, raw] = [pathId(context), await jsonBody(context.req, 'answer-invalid')];
    const schema = ANSWERED_BY[(await engine.request(id)).kind] === 'reply' ? replyBody : decisionBody;
    const body = parseArgument(schema, raw, 'answer-invalid');
    if (!prefersNoResult(context.req)) return context.json<object>(await engine.answer(id, body));
    await engine.answerOnly(id, body);
    return context.body(null, 204);
  });
  app.post('/requests/:id/claim', async (context) => {
    const body = await bodyOf(context.req, claimBody);
    return context.json(await context.var.engine.claim(pathId(context), body.for));
  });
  app.post('/requests/:id/release', async (context) => {
    const { claim } = await bodyOf(context.req, releaseBody);
    await context.var.engine.release(pathId(context), claim);
    return context.body(null, 204);
  });
  app.post('/requests/:id/delegate', async (context) => {
    const body = await bodyOf(context.req, delegateBody);
    return context.json<object>(await context.var.engine.operations.delegate(pathId(context), body));
  });

  app.get('/runs', async (context) => {
    const query = parseArgument(runsQuery, context.req.query(), 'option-invalid');
    const { items, next = null } = await paged(query.limit, (limit) => context.var.engine.runs({ ...query, limit }));
    return context.json<object>({ runs: items, next });
  });
  app.post('/runs', async (context) => {
    const body = await bodyOf(context.req, startBody, 'input-invalid');
    return context.json<object>(await context.var.engine.operations.start(body));
  });
  app.get('/runs/:id', async (context) => context.json<object>(await context.var.engine.run(pathId(context))));
  app.get('/runs/:id/events', async (context) => {
    const query = parseArgument(eventsQuery, context.req.query(), 'option-invalid');
    const id = pathId(context);
    const { items, next = null } = await paged(query.limit, (limit) =>
      context.var.engine.events(id, { ...query, limit }),
    );
    return context.json<object>({ events: items, next });
  });
  app.get('/runs/:id/stream', (context) => streamRun(context, pathId(context)));
  app.post('/runs/:id/send', async (context) => {
    const { operations } = context.var.engine;
    const [id, body] = [pathId(context), await bodyOf(context.req, sendBody, 'message-invalid')];
    if (!prefersNoResult(context.req)) return context.json<object>(await operations.send(id, body));
    await operations.sendOnly(id, body);
    return context.body(null, 204);
  });
  app.post('/runs/:id/cancel', async (context) => {
    const body = await bodyOf(context.req, cancelBody);
    return context.json<object>(await context.var.engine.operations.cancel(pathId(context), body));
  });
  app.post('/runs/:id/retry', async (context) => {
    await bodyOf(context.req, retryBody);
    return context.json<object>(await context.var.engine.operations.retry(pathId(context)));
  });
  app.post('/runs/:id/resolve', async (context) => {
    const body = await bodyOf(context.req, resolveBody);
    return context.json<object>(await context.var.engine.operations.resolve(pathId(context), body));
  });
  return app;
}

/** As RFC 7240 has it. */
function prefersNoResult(request: HonoRequest): boolean {
  return /(^|,)\s*return\s*=\s*"?minimal\b/i.test(request.header('prefer') ?? '');
}

/** `valueCode` is the code of the error for a number that would be rounded. */
async function bodyOf<Schema extends z.ZodType>(
  request: HonoRequest,
  schema: Schema,
  valueCode: ErrorCode = 'option-invalid',
): Promise<z.output<Schema>> {
  return parseArgument(schema, await jsonBody(request, valueCode), 'option-invalid');
}

async function jsonBody(request: HonoRequest, code: ErrorCode): Promise<unknown> {
  const text = await request.text();
  try {
    return parseJsonText(text.trim() || '{}');
  } catch (thrown) {
    if (thrown instanceof RoundedNumberError) throw invalid(code, [{ path: thrown.path, message: thrown.problem }]);
    throw new HttpError(400, 'body-invalid', 'the body is not JSON');
  }
}
