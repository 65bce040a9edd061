import { Hono } from 'hono';
import type { Links } from '../../../presentation/links.js';
import { type Environment, pathId } from '../../environment.js';
import type { ViewerEngine } from '../../viewer-engine.js';
import { type Action, serveAction } from './action.js';
import { delegateAction } from './delegate.js';
import { cancelAction, resolveAction, retryAction, sendAction } from './run.js';
import { startAction, workflowsPage } from './start.js';

type ActionAt = (links: Links, engine: ViewerEngine, id: string, label: string) => Action | Promise<Action>;

// Without `basePath`, whatever precedes a known route is taken for the mount. So these paths avoid words that a host
// might mount the inbox at: hence `/new-run`.
const ACTIONS: Record<string, ActionAt> = {
  '/new-run/:id': startAction,
  '/runs/:id/send/:label': async (links, engine, id, label) => sendAction(links, engine, await engine.run(id), label),
  '/runs/:id/cancel': async (links, engine, id) => cancelAction(links, engine, await engine.run(id)),
  '/runs/:id/retry': async (links, engine, id) => retryAction(links, engine, await engine.run(id)),
  '/runs/:id/resolve/:label': async (links, engine, id, label) =>
    resolveAction(links, engine, await engine.run(id), label),
  '/requests/:id/delegate': async (links, engine, id) => delegateAction(links, engine, await engine.request(id)),
};

export function operatorRoutes(): Hono<Environment> {
  const app = new Hono<Environment>();
  app.get('/new-run', (context) => context.html(workflowsPage(context.var.site, context.var.engine)));
  for (const [path, actionAt] of Object.entries(ACTIONS)) {
    app.on(['GET', 'POST'], path, async (context) => {
      const label = context.req.param('label') ?? '';
      return serveAction(context, await actionAt(context.var.site.links, context.var.engine, pathId(context), label));
    });
  }
  return app;
}
