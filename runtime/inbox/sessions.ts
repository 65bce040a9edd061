import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import type { Environment } from './environment.js';
import { bodiesUpTo } from './guards.js';
import type { Identity } from './identity.js';
import { signInPage } from './pages/sign-in.js';
import { answeredAt, fieldsIn, postedForm, STRANGER_BYTES } from './posted.js';
import { SESSION_MS, type Tokens } from './tokens.js';

/** Where signing in may lead. No segment is empty, so a browser cannot take it for the address of another site. */
const PAGE_PATH = /^\/((runs|requests)(\/[\w.~%!*'():@-]+)*)?(\?[!-~]*)?$/;

/**
 * Signs people in with tokens. A browser shows a host's cookies to every port of it, so the cookie holds a session,
 * which expires and does not open the API, and never the token.
 */
export class Sessions {
  readonly #tokens: Tokens;
  readonly #origin: URL | undefined;

  constructor(tokens: Tokens, origin: URL | undefined) {
    this.#tokens = tokens;
    this.#origin = origin;
  }

  bearer(context: Context<Environment>): Identity | undefined {
    const token = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    return token === undefined ? undefined : this.#tokens.identify(token);
  }

  visitor(context: Context<Environment>): Identity | undefined {
    const session = getCookie(context, this.#cookie(context).name);
    return this.bearer(context) ?? (session === undefined ? undefined : this.#tokens.identifySession(session));
  }

  routes(): Hono<Environment> {
    const app = new Hono<Environment>();
    // Opening a link only offers a button, so a scanner that follows it uses up nothing.
    app.get('/sign-in', (context) => {
      const { site } = context.var;
      const code = context.req.query('code');
      if (code === undefined) return context.html(signInPage(site, {}));
      const name = this.#tokens.linkHolder(code);
      if (name !== undefined) return context.html(signInPage(site, { link: { code, name } }));
      if (this.visitor(context)) return context.redirect(site.links.to('/'), 303);
      return context.html(signInPage(site, { problem: 'That link has been used, or has expired.' }), 401);
    });

    app.post('/sign-in', bodiesUpTo(STRANGER_BYTES), async (context) => {
      const { site } = context.var;
      const form = await postedForm(context.req);
      const asked = form.get('next') ?? '';
      const next = PAGE_PATH.test(asked) ? asked : '/';
      const [requestId, draft] = [answeredAt(next), form.get('draft')];
      const unsent = requestId && draft !== null ? { requestId, posted: fieldsIn(draft) } : undefined;
      const session = this.#tokens.signIn(form.get('token')?.trim() ?? '');
      if (session === undefined) {
        const problem = 'That token is unknown, or has been revoked.';
        return context.html(signInPage(site, { next, problem, unsent }), 401);
      }
      const { name, options } = this.#cookie(context);
      setCookie(context, name, session, { ...options, maxAge: SESSION_MS / 1000 });
      // After a 307 the browser posts this form again, so the server need not keep the draft.
      if (unsent) return context.redirect(site.links.request(unsent.requestId, '/draft'), 307);
      return context.redirect(site.links.to(next), 303);
    });

    app.post('/sign-out', (context) => {
      const { name, options } = this.#cookie(context);
      const session = deleteCookie(context, name, options);
      if (session !== undefined) this.#tokens.signOut(session);
      return context.redirect(context.var.site.links.to('/sign-in'), 303);
    });
    return app;
  }

  /** Named after the port, so that two inboxes on one machine do not sign each other out. */
  #cookie(context: Context<Environment>): { name: string; options: CookieOptions } {
    const { port, protocol } = this.#origin ?? new URL(context.req.url);
    const secure = protocol === 'https:';
    const path = context.env.base || '/';
    const prefix = !secure ? '' : path === '/' ? '__Host-' : '__Secure-';
    // Lax, so that a link in a chat message opens signed in.
    return { name: `${prefix}remand${port}`, options: { path, secure, httpOnly: true, sameSite: 'Lax' } };
  }
}
