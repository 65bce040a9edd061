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
  claimBody,
  decisionBody,
  eventsQuery,
  paged,
  releaseBody,
  replyBody,
  requestsQuery,
  runsQuery,
} from './contract.js';
import { openApiDocument } from './openapi.js';

export function apiRoutes(): Hono<Environment> {
  const app = new Hono<Environment>();
  app.get('/openapi.json', (context) => context.json(openApiDocument(context.var.site.links.to('/api'))));
  app.get('/me', (context) => context.json(identitySchema.parse(context.var.engine.viewer)));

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

  app.get('/runs', async (context) => {
    const query = parseArgument(runsQuery, context.req.query(), 'option-invalid');
    const { items, next = null } = await paged(query.limit, (limit) => context.var.engine.runs({ ...query, limit }));
    return context.json<object>({ runs: items, next });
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
