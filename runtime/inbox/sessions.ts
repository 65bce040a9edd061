import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import type { Environment, Site } from './environment.js';
import { bodiesUpTo } from './guards.js';
import type { Identity } from './identity.js';
import type { Unsent } from './pages/draft.js';
import { KEY_PARAMETER, type KeyHandling } from './pages/session-script.js';
import { signInPage } from './pages/sign-in.js';
import type { Html } from './pages/text.js';
import { answeredAt, fieldsIn, postedForm, STRANGER_BYTES } from './posted.js';
import { isNonce, newNonce, SESSION_MS, type Session, type TokenStore } from './token-store.js';

/** Where signing in may lead. No segment is empty, so a browser cannot take it for the address of another site. */
const PAGE_PATH = /^\/((runs|requests|new-run)(\/[\w.~%!*'():@-]+)*)?(\?[!-~]*)?$/;

/**
 * Signs people in with tokens. A browser sends a host's cookies to every port of it, so a cookie alone must open
 * nothing. A session therefore has two secrets: the cookie, and a key that every link and form of its pages carries in
 * its query. Another port gets the cookie but never the key, and whoever is shown an address gets no cookie.
 */
export class Sessions {
  readonly #tokens: TokenStore;
  readonly #origin: URL | undefined;

  constructor(tokens: TokenStore, origin: URL | undefined) {
    this.#tokens = tokens;
    this.#origin = origin;
  }

  async bearer(context: Context<Environment>): Promise<Identity | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    return token === undefined ? undefined : this.#tokens.identify(token);
  }

  /** For a valid session, this also makes the links of the page carry its key. */
  async visitor(context: Context<Environment>): Promise<Identity | undefined> {
    const session = this.#sessionOf(context);
    const identity = session && (await this.#tokens.identifySession(session));
    if (!identity) return this.bearer(context);
    const { site } = context.var;
    const links = site.links.carrying({ [KEY_PARAMETER]: session.key });
    context.set('site', { ...site, links, session: { ...keyHandling(context), key: session.key } });
    return (await this.bearer(context)) ?? identity;
  }

  routes(): Hono<Environment> {
    const app = new Hono<Environment>();
    // Opening a link only offers a button, so a scanner that follows it uses up nothing.
    app.get('/sign-in', async (context) => {
      const { site } = context.var;
      const code = context.req.query('code');
      if (code === undefined) return context.html(signInPage(site, {}));
      const name = await this.#tokens.linkHolder(code);
      if (name !== undefined) return context.html(signInPage(site, { link: { code, name, nonce: newNonce() } }));
      if (await this.visitor(context)) return context.redirect(context.var.site.links.to('/'), 303);
      return context.html(signInPage(reloading(context), { problem: 'link' }), 401);
    });

    app.post('/sign-in', bodiesUpTo(STRANGER_BYTES), async (context) => {
      const { site } = context.var;
      const form = await postedForm(context.req);
      const asked = form.get('next') ?? '';
      const next = PAGE_PATH.test(asked) ? asked : '/';
      const [requestId, draft] = [answeredAt(next), form.get('draft')];
      const unsent = requestId && draft !== null ? { requestId, posted: fieldsIn(draft) } : undefined;
      const nonce = form.get('nonce');
      const session = await this.#tokens.signIn(form.get('token')?.trim() ?? '', isNonce(nonce) ? nonce : undefined);
      if (session === undefined) {
        const problem = nonce === null ? 'token' : 'link';
        // A double click on the link itself opens it in two tabs, and the other one has signed this browser in.
        if (problem === 'link' && (await this.visitor(context)))
          return context.redirect(context.var.site.links.to('/'), 303);
        return context.html(signInPage(site, { next, problem, unsent }), 401);
      }
      const { name, options } = this.#cookie(context);
      setCookie(context, name, session.cookie, { ...options, maxAge: SESSION_MS / 1000 });
      const links = site.links.carrying({ [KEY_PARAMETER]: session.key });
      // After a 307 the browser posts this form again, so the server need not keep the draft.
      if (unsent) return context.redirect(links.request(unsent.requestId, '/draft'), 307);
      return context.redirect(links.to(next), 303);
    });

    app.post('/sign-out', async (context) => {
      const { name, options } = this.#cookie(context);
      const session = this.#sessionOf(context);
      if (session) await this.#tokens.signOut(session);
      deleteCookie(context, name, options);
      return context.redirect(context.var.site.links.to('/sign-in'), 303);
    });
    return app;
  }

  #sessionOf(context: Context<Environment>): Session | undefined {
    const [cookie, key] = [getCookie(context, this.#cookie(context).name), context.req.query(KEY_PARAMETER)];
    return cookie && key ? { cookie, key } : undefined;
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

export function keyHandling(context: Context<Environment>): KeyHandling {
  return { storageName: `remand:${context.env.base}`, isPosted: context.req.method === 'POST' };
}

/** The page for someone who is not signed in, which leads back to the address that they asked for. */
export function signInPrompt(context: Context<Environment>, unsent: Unsent | undefined): Html {
  const url = new URL(context.env.url);
  url.searchParams.delete(KEY_PARAMETER);
  return signInPage(reloading(context), { next: `${url.pathname}${url.search}`, unsent });
}

/** Lets the page try the key that the browser has saved. After a POST that would lose what was typed. */
function reloading(context: Context<Environment>): Site {
  return { ...context.var.site, session: { ...keyHandling(context), mayReload: context.req.method === 'GET' } };
}
