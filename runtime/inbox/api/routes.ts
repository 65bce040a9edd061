import { Hono, type HonoRequest } from 'hono';
import { parseJsonText, RoundedNumberError } from '../../../schemas/values/json-text.js';
import { invalid, parseArgument } from '../../engine/values/parse.js';
import type { ErrorCode } from '../../errors.js';
import { idOf } from '../../presentation/links.js';
import { ANSWERED_BY } from '../../presentation/terms.js';
import type { Environment } from '../environment.js';
import { HttpError } from '../http-error.js';
import { identitySchema } from '../identity.js';
import {
  cancelBody,
  claimBody,
  decisionBody,
  delegateBody,
  eventsQuery,
  paged,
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
  app.get('/requests/:id', async (context) =>
    context.json<object>(await context.var.engine.request(idOf(context.req.param('id')))),
  );
  app.post('/requests/:id/answer', async (context) => {
    const { engine } = context.var;
    const [id, raw] = [idOf(context.req.param('id')), await jsonBody(context.req, 'answer-invalid')];
    const schema = ANSWERED_BY[(await engine.request(id)).kind] === 'reply' ? replyBody : decisionBody;
    return context.json<object>(await engine.answer(id, parseArgument(schema, raw, 'answer-invalid')));
  });
  app.post('/requests/:id/claim', async (context) => {
    const body = parseArgument(claimBody, await jsonBody(context.req), 'option-invalid');
    return context.json(await context.var.engine.claim(idOf(context.req.param('id')), body.for));
  });
  app.post('/requests/:id/release', async (context) => {
    const { claim } = parseArgument(releaseBody, await jsonBody(context.req), 'option-invalid');
    await context.var.engine.release(idOf(context.req.param('id')), claim);
    return context.body(null, 204);
  });
  app.post('/requests/:id/delegate', async (context) => {
    const body = parseArgument(delegateBody, await jsonBody(context.req), 'option-invalid');
    return context.json<object>(await context.var.engine.operations.delegate(idOf(context.req.param('id')), body));
  });

  app.get('/runs', async (context) => {
    const query = parseArgument(runsQuery, context.req.query(), 'option-invalid');
    const { items, next = null } = await paged(query.limit, (limit) => context.var.engine.runs({ ...query, limit }));
    return context.json<object>({ runs: items, next });
  });
  app.post('/runs', async (context) => {
    const body = parseArgument(startBody, await jsonBody(context.req, 'input-invalid'), 'option-invalid');
    return context.json<object>(await context.var.engine.operations.start(body));
  });
  app.get('/runs/:id', async (context) =>
    context.json<object>(await context.var.engine.run(idOf(context.req.param('id')))),
  );
  app.get('/runs/:id/events', async (context) => {
    const query = parseArgument(eventsQuery, context.req.query(), 'option-invalid');
    const id = idOf(context.req.param('id'));
    const { items, next = null } = await paged(query.limit, (limit) =>
      context.var.engine.events(id, { ...query, limit }),
    );
    return context.json<object>({ events: items, next });
  });
  app.get('/runs/:id/stream', (context) => streamRun(context, idOf(context.req.param('id'))));
  app.post('/runs/:id/send', async (context) => {
    const body = parseArgument(sendBody, await jsonBody(context.req, 'message-invalid'), 'option-invalid');
    return context.json<object>(await context.var.engine.operations.send(idOf(context.req.param('id')), body));
  });
  app.post('/runs/:id/cancel', async (context) => {
    const body = parseArgument(cancelBody, await jsonBody(context.req), 'option-invalid');
    return context.json<object>(await context.var.engine.operations.cancel(idOf(context.req.param('id')), body));
  });
  app.post('/runs/:id/retry', async (context) => {
    parseArgument(retryBody, await jsonBody(context.req), 'option-invalid');
    return context.json<object>(await context.var.engine.operations.retry(idOf(context.req.param('id'))));
  });
  app.post('/runs/:id/resolve', async (context) => {
    const body = parseArgument(resolveBody, await jsonBody(context.req), 'option-invalid');
    return context.json<object>(await context.var.engine.operations.resolve(idOf(context.req.param('id')), body));
  });
  return app;
}

async function jsonBody(request: HonoRequest, code: ErrorCode = 'option-invalid'): Promise<unknown> {
  const text = await request.text();
  try {
    return parseJsonText(text.trim() || '{}');
  } catch (thrown) {
    if (thrown instanceof RoundedNumberError) throw invalid(code, [{ path: thrown.path, message: thrown.problem }]);
    throw new HttpError(400, 'body-invalid', 'the body is not JSON');
  }
}
