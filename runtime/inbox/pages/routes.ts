import { Hono } from 'hono';
import type { Request } from '../../../schemas/run/views.js';
import { parseArgument } from '../../engine/values/parse.js';
import { awaits } from '../../machine/index.js';
import { streamQuery } from '../api/contract.js';
import { streamRun } from '../api/stream.js';
import { type Environment, pathId, shownError } from '../environment.js';
import { fileResponse, inspectFiles } from '../files.js';
import { submit } from '../forms/submit.js';
import { personOf } from '../identity.js';
import { keepForBack, postedAnswer, postedForm } from '../posted.js';
import type { ViewerEngine } from '../viewer-engine.js';
import type { Shown } from '../visibility.js';
import { listRoutes } from './list-routes.js';
import { runActionLinks } from './operate/run.js';
import { type RequestPage, requestPage } from './request.js';
import { runQuery } from './run/addresses.js';
import { runPage } from './run/page.js';

const UP_NEXT = 3;

export function pageRoutes(): Hono<Environment> {
  const app = new Hono<Environment>();
  app.route('/', listRoutes());
  app.get('/requests/:id', async (context) => {
    const { site, engine } = context.var;
    const request = await engine.request(pathId(context));
    const details = await readDetails(engine, request);
    const upNext = awaits(request, personOf(engine.viewer)) ? [] : await readUpNext(engine, request);
    return context.html(requestPage(site, engine.viewer, { request, ...details, upNext }));
  });

  app.get('/requests/:id/files/:number{[1-9][0-9]*}', async (context) => {
    const number = context.req.param('number');
    const file = (await context.var.engine.request(pathId(context))).artifacts[Number(number) - 1];
    if (!file) return context.notFound();
    const { body, headers } = await fileResponse(file);
    return context.body(body, 200, headers);
  });

  app.post('/requests/:id/answer', async (context) => {
    const { site, engine } = context.var;
    const posted = await postedForm(context.req);
    const request = await engine.request(pathId(context));
    try {
      await submit(engine, request, posted);
      return context.redirect(site.links.request(request.id), 303);
    } catch (thrown) {
      const error = shownError(context, thrown);
      // If the engine is down, what was typed must still come back.
      const latest = error.details.request ?? request;
      const details = await readDetails(engine, latest).catch(() => undefined);
      const page = { request: latest, ...details, attempt: { posted, error } };
      keepForBack(context);
      return context.html(requestPage(site, engine.viewer, page), error.status);
    }
  });
  // It only fills the form in again: whoever has signed in since may be someone else, or may think again.
  app.post('/requests/:id/draft', async (context) => {
    const { site, engine } = context.var;
    const attempt = { posted: await postedAnswer(context.req) };
    const request = await engine.request(pathId(context));
    return context.html(
      requestPage(site, engine.viewer, { request, ...(await readDetails(engine, request)), attempt }),
    );
  });
  // Where a browser returns to after a reload or a sign-in.
  app.on('GET', ['/requests/:id/answer', '/requests/:id/draft'], (context) =>
    context.redirect(context.var.site.links.request(pathId(context)), 303),
  );

  app.get('/runs/:id', async (context) => {
    const { site, engine } = context.var;
    const query = parseArgument(runQuery, context.req.query(), 'option-invalid');
    const before = await engine.summary(pathId(context));
    const early = await engine.replay(before, query);
    // The page's stream starts where the replay ends, so the run is read after the log: no event can then fall between
    // them. A run that has ended meanwhile gets no stream, so its log is read again.
    const run = await engine.run(before.id);
    const replay = run.ended && !before.ended ? await engine.replay(run, query) : early;
    const actions = runActionLinks(site.links, engine, run, replay.manifest);
    return context.html(await runPage(site, engine.viewer, run, replay, query, actions));
  });

  app.get('/runs/:id/stream', (context) => streamRun(context, pathId(context), streamQuery.strip()));

  // What a page has to cut short. A session does not open the API, so these cannot link there.
  app.get('/requests/:id/json', async (context) =>
    context.json<object>(await context.var.engine.request(pathId(context))),
  );
  app.get('/runs/:id/json', async (context) => context.json<object>(await context.var.engine.run(pathId(context))));
  app.get('/runs/:id/events/:seq{[1-9][0-9]*}', async (context) => {
    const seq = context.req.param('seq');
    const [event] = await context.var.engine.events(pathId(context), { after: Number(seq) - 1, limit: 1 });
    return event ? context.json<object>(event) : context.notFound();
  });
  return app;
}

/** All that the page of a request shows besides the request itself. */
async function readDetails(engine: ViewerEngine, request: Shown<Request>): Promise<Partial<RequestPage>> {
  const background = await engine.background(request);
  const sequel = await engine.sequel(request, background);
  return { background, sequel, bar: await engine.bar(request), files: await inspectFiles(request.artifacts) };
}

/** What the same run asks comes first, since it is fresh in mind. */
async function readUpNext(engine: ViewerEngine, { id, runId }: Request): Promise<Request[]> {
  const lists = await Promise.all([engine.rows({ runId, limit: UP_NEXT }), engine.rows({ limit: UP_NEXT + 1 })]);
  const others = lists.flat().filter((other) => other.id !== id);
  return [...new Map(others.map((other) => [other.id, other])).values()].slice(0, UP_NEXT);
}
