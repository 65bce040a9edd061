import { type Context, Hono } from 'hono';
import { z } from 'zod';
import type { Request, Run } from '../../../schemas/run/views.js';
import { fitsFilter } from '../../engine/calls/listings.js';
import { isGone } from '../../engine/log/reading.js';
import { parseArgument } from '../../engine/values/parse.js';
import { requestsQuery, runsQuery } from '../api/contract.js';
import { type Environment, pathId, shownError } from '../environment.js';
import { HttpError } from '../http-error.js';
import { type Paged, paged } from '../paging.js';
import { postedForm } from '../posted.js';
import type { ViewerEngine } from '../viewer-engine.js';
import { type RunsQuery, requestsPage, runsPage } from './lists.js';
import { fitsTogether, type ItemApproval, type TogetherPage, type TogetherQuery, togetherPage } from './together.js';
import { groupOf, ROWS, readWorklist } from './worklist.js';

const MOST_TOGETHER = 50;
/** The other nodes of a run may have open requests too. */
const MOST_SEARCHED = 500;

/** A form sends its empty fields too. */
const typed = z
  .string()
  .trim()
  .transform((text) => text || undefined)
  .optional();

/** Unlike the API, a page ignores parameters that it does not know: mail and chat programs add their own. */
const queries = {
  requests: requestsQuery.pick({ all: true, after: true }).extend({ workflow: typed }).strip(),
  together: requestsQuery.pick({ all: true, after: true }).extend({ ticked: z.stringbool().optional() }).strip(),
  runs: runsQuery.pick({ status: true, after: true }).extend({ id: typed, workflow: typed, startedBy: typed }).strip(),
};

export function listRoutes(): Hono<Environment> {
  const app = new Hono<Environment>();
  app.get('/', async (context) => {
    const { site, engine } = context.var;
    const query = parseArgument(queries.requests, context.req.query(), 'option-invalid');
    return context.html(
      requestsPage(site, engine.viewer, await readWorklist(engine, query), query, engine.workflowNames()),
    );
  });

  app.get('/runs', async (context) => {
    const { site, engine } = context.var;
    const query = parseArgument(queries.runs, context.req.query(), 'option-invalid');
    return context.html(runsPage(site, engine.viewer, await findRuns(engine, query), query, engine.workflowNames()));
  });

  app.get('/requests/:id/together', async (context) => {
    const { site, engine } = context.var;
    const query = parseArgument(queries.together, context.req.query(), 'option-invalid');
    const anchor = await engine.request(pathId(context));
    return context.html(togetherPage(site, engine.viewer, await readGroup(engine, anchor, query)));
  });

  app.post('/requests/:id/together', async (context) => {
    const { site, engine } = context.var;
    const query = parseArgument(queries.together, context.req.query(), 'option-invalid');
    const posted = await postedForm(context.req);
    const anchor = await engine.request(pathId(context));
    const note = posted.get('note')?.trim() || undefined;
    const outcomes = await approveEach(context, anchor, posted.getAll('request'), note);
    const sent = { outcomes, note, run: await engine.summary(anchor.runId) };
    const page = togetherPage(site, engine.viewer, { ...(await readGroup(engine, anchor, query)), sent });
    const status = outcomes.length === 0 ? 422 : outcomes.find(({ error }) => error)?.error?.status;
    return context.html(page, status ?? 200);
  });
  return app;
}

async function findRuns(engine: ViewerEngine, { id, ...filter }: RunsQuery): Promise<Paged<Run>> {
  if (id === undefined) return paged(ROWS, (limit) => engine.runs({ ...filter, limit }));
  const run = await engine.run(id).catch((thrown: unknown) => (isGone(thrown) ? undefined : Promise.reject(thrown)));
  return { items: run && fitsFilter(run, filter) ? [run] : [], next: undefined };
}

async function readGroup(engine: ViewerEngine, anchor: Request, query: TogetherQuery): Promise<TogetherPage> {
  const found = await engine.rows({ runId: anchor.runId, all: query.all, after: query.after, limit: MOST_SEARCHED });
  const group = found.filter((request) => groupOf(request) === groupOf(anchor));
  const last = group.length > MOST_TOGETHER ? group[MOST_TOGETHER - 1] : found[MOST_SEARCHED - 1];
  const background = group[0] && (await engine.background(group[0]));
  return { anchor, query, background, items: { items: group.slice(0, MOST_TOGETHER), next: last?.id } };
}

/** The ids are those that the page showed, so an item that has been redone since is not approved unseen. */
async function approveEach(
  context: Context<Environment>,
  anchor: Request,
  ids: readonly string[],
  note: string | undefined,
): Promise<ItemApproval[]> {
  const { engine } = context.var;
  const unfit = new HttpError(422, 'answer-invalid', 'these requests cannot be approved together');
  if (ids.length > MOST_TOGETHER) throw unfit;
  const requests = await Promise.all([...new Set(ids)].map((id) => engine.request(id)));
  if (requests.some((request) => groupOf(request) !== groupOf(anchor))) throw unfit;
  const outcomes: ItemApproval[] = [];
  for (const request of requests) {
    try {
      // A deploy may have given it a form since the page was drawn.
      if (!fitsTogether(request)) throw new HttpError(422, 'answer-invalid', 'it must be answered on its own page');
      await engine.answerOnly(request.id, { approved: true, note });
      outcomes.push({ request });
    } catch (thrown) {
      outcomes.push({ request, error: shownError(context, thrown) });
    }
  }
  return outcomes;
}
