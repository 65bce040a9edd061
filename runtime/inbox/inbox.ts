import { setMaxListeners } from 'node:events';
import { type Context, Hono } from 'hono';
import { getPath } from 'hono/utils/url';
import { z } from 'zod';
import type { Run } from '../../schemas/run/views.js';
import { LIMITS } from '../../schemas/values/limits.js';
import type { Engine } from '../engine/api.js';
import { warn } from '../engine/listener.js';
import { describeIssues, issuesOf, parseArgument } from '../engine/values/parse.js';
import { type ErrorCode, messageOf, RemandError } from '../errors.js';
import { basePathSchema, webAddressSchema } from '../presentation/links.js';
import { apiRoutes } from './api/routes.js';
import { type Environment, shownError } from './environment.js';
import { bodiesUpTo, MEBIBYTE, ownSiteOnly, strictHeaders } from './guards.js';
import { HttpError } from './http-error.js';
import { type Authenticate, type Identity, identitySchema } from './identity.js';
import { locate } from './mount.js';
import { errorPage } from './pages/layout.js';
import { operatorRoutes } from './pages/operate/routes.js';
import { pageRoutes } from './pages/routes.js';
import { unsentIn } from './posted.js';
import { keyHandling, Sessions, signInPrompt } from './sessions.js';
import { Tokens } from './tokens.js';
import { ViewerEngine } from './viewer-engine.js';

export interface InboxOptions {
  engine: Engine;
  /** Your own function, or `await openTokens(db)` for bearer tokens and a sign-in page. */
  authenticate: Authenticate | Tokens;
  /**
   * Where it is mounted, such as `'/approvals'`. Requests may arrive with or without it. Default: whatever stands before
   * a route of the inbox, which is wrong for a mount that ends in `/api`, `/runs` or `/requests`. If the router strips
   * that, links are relative, and those of the first page look like `?page=/runs`.
   */
  basePath?: string | undefined;
  /**
   * Where people reach it, such as `'https://ops.example.com'`. Without it, names other than loopback ones are served
   * only if `authenticate` needs a cookie or an `Authorization` header.
   */
  origin?: string | undefined;
  /** `false` leaves an answered run to a worker. Default: it is resumed here, after the response. */
  drive?: boolean | undefined;
  /** Ends the open streams, which would otherwise keep a server from closing. So does closing the engine. */
  signal?: AbortSignal | undefined;
  /** Told of errors that people are not shown. Default: a process warning. */
  onError?: ((error: unknown) => void) | undefined;
}

/** The largest value, and a note beside it. */
const BODY_BYTES = LIMITS.valueBytes + 4 * MEBIBYTE;

/** An engine without the run's handlers, or one that is closing, leaves the run to a worker. */
const NOT_OURS_TO_DRIVE: readonly ErrorCode[] = [
  'handler-missing',
  'workflow-unknown',
  'migration-needed',
  'engine-closed',
];

const optionsSchema = z.strictObject({
  engine: z.looseObject({}),
  authenticate: z.custom(
    (value) => typeof value === 'function' || value instanceof Tokens,
    'expected a function, or the result of await openTokens(db)',
  ),
  basePath: basePathSchema.optional(),
  origin: webAddressSchema.refine(({ pathname }) => pathname === '/', 'its path belongs in basePath').optional(),
  drive: z.boolean().default(true),
  signal: z.instanceof(AbortSignal).optional(),
  onError: z.function().optional(),
});

/** The pages and the HTTP API, as a fetch handler. */
export function createInbox(options: InboxOptions): (request: Request) => Promise<Response> {
  const { basePath, origin, drive, signal } = parseArgument(optionsSchema, options, 'option-invalid');
  const { engine, authenticate, onError: report = (error) => warn(`inbox: ${messageOf(error)}`) } = options;
  // Each open stream listens, and Node warns of more than ten listeners.
  const stopping = signal && AbortSignal.any([signal]);
  if (stopping) setMaxListeners(0, stopping);
  const hasSessions = authenticate instanceof Tokens;
  const resume = ({ id, status }: Run): void => {
    if (!drive || status !== 'running') return;
    engine.resume(id).catch((error: unknown) => {
      if (!(error instanceof RemandError && NOT_OURS_TO_DRIVE.includes(error.code))) report(error);
    });
  };

  const app = new Hono<Environment>({
    getPath: (request, { env } = {}) => getPath(env ? new Request(env.url) : request),
  });
  app.use(strictHeaders(), (context, next) => {
    context.set('site', { links: context.env.links, session: hasSessions ? keyHandling(context) : undefined, report });
    context.header('Cache-Control', 'no-store');
    return next();
  });
  app.use(ownSiteOnly(origin, hasSessions ? undefined : authenticate));

  let identify: (context: Context<Environment>) => ReturnType<Authenticate>;
  if (hasSessions) {
    const sessions = new Sessions(Tokens.storeOf(authenticate), origin);
    app.route('/', sessions.routes());
    identify = (context) => (isApi(context) ? sessions.bearer(context) : sessions.visitor(context));
  } else identify = (context) => authenticate(context.req.raw);

  app.use(async (context, next) => {
    const identity = await identify(context);
    if (!identity) throw new HttpError(401, 'unauthenticated', 'sign in, or send a valid token');
    context.set('engine', new ViewerEngine(engine, viewerOf(identity), hasSessions ? 'token' : 'host', resume));
    context.set('site', { ...context.var.site, mayStart: context.var.engine.operations.startable().length > 0 });
    context.set('stopping', stopping);
    context.set('identifyAgain', async () => {
      try {
        return identitySchema.safeParse(await identify(context)).data;
      } catch {
        // Many hosts turn a stranger away by throwing. Any other cause is reported when the client connects again.
        return undefined;
      }
    });
    await next();
  });
  app.use(bodiesUpTo(BODY_BYTES));
  app.route('/api', apiRoutes());
  app.route('/', pageRoutes());
  app.route('/', operatorRoutes());
  app.notFound((context) => refuse(new HttpError(404, 'not-found', 'there is nothing at this address'), context));
  app.onError(refuse);
  const isRoute = (path: string): boolean =>
    ['GET', 'POST'].some((method) => app.router.match(method, path)[0].some(([[, route]]) => route.method === method));
  return async (request) => app.fetch(request, locate(request, basePath, isRoute));
}

function isApi(context: Context<Environment>): boolean {
  return context.req.path.startsWith('/api/');
}

function viewerOf(identity: Identity): z.output<typeof identitySchema> {
  const { data, error } = identitySchema.safeParse(identity);
  if (data) return data;
  throw new Error(`authenticate must give { name, groups?, admin?, operator? }: ${describeIssues(issuesOf(error))}`);
}

async function refuse(thrown: unknown, context: Context<Environment>): Promise<Response> {
  const { site } = context.var;
  const error = shownError(context, thrown);
  const { status, code, message, details } = error;
  if (status === 401 && site.session) context.header('WWW-Authenticate', 'Bearer');
  if (isApi(context)) return context.json({ error: { code, message, ...details } }, status);
  // A form that another site posted must not be offered back as the person's own draft.
  const unsent = status === 403 ? undefined : await unsentIn(context);
  if (status !== 401 || !site.session)
    return context.html(errorPage(site, context.var.engine?.viewer, error, unsent), status);
  return context.html(signInPrompt(context, unsent), status);
}
