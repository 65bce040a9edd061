import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { HttpError } from './http-error.js';
import type { Authenticate } from './identity.js';
import { SCRIPT_SOURCE } from './pages/session-script.js';
import { STYLE_SOURCE } from './pages/style/index.js';

export const MEBIBYTE = 1024 * 1024;

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

export function strictHeaders(): MiddlewareHandler {
  return secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      styleSrc: [STYLE_SOURCE],
      scriptSrc: [SCRIPT_SOURCE],
      connectSrc: ["'self'"],
      imgSrc: ["'self'", 'data:'],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
      baseUri: ["'none'"],
    },
    // No path or query leaves in a Referer. With `no-referrer`, a browser would blank the Origin of our own forms too.
    referrerPolicy: 'strict-origin',
    xFrameOptions: 'DENY',
    // HSTS would apply to every application on the host, so it is left to the proxy.
    strictTransportSecurity: false,
  });
}

/** Refuses what another site makes a browser send: by pointing its own name at this server, or by a form or script. */
export function ownSiteOnly(origin: URL | undefined, authenticate: Authenticate | undefined): MiddlewareHandler {
  return async (context, next) => {
    const { host, hostname } = new URL(context.req.url);
    const named = (context.req.header('host') ?? host).toLowerCase().replace(/:\d+$/, '');
    const isOurs = (name: string): boolean => isLoopback(name) || name === origin?.hostname;
    const isHarmless = async (): Promise<boolean> =>
      !origin && authenticate !== undefined && named === hostname && needsCredentials(authenticate, context.req.raw);
    if (!(isOurs(hostname) && isOurs(named)) && !(await isHarmless())) {
      const advice = 'if that is its address, give it to "remand serve --url", or to createInbox as "origin"';
      throw new HttpError(403, 'host-foreign', `this inbox does not answer to that host name: ${advice}`);
    }
    const [site, from] = [context.req.header('sec-fetch-site'), context.req.header('origin')];
    // Another port of the same host is `same-site`, and gets the cookie too. A program sends neither header.
    const isOwnPage = site
      ? site === 'same-origin' || site === 'none'
      : from === undefined || from === origin?.origin || URL.parse(from)?.host === host;
    if (!isOwnPage && !['GET', 'HEAD'].includes(context.req.method)) {
      throw new HttpError(403, 'cross-site', 'this was sent from another site, so nothing was done');
    }
    await next();
  };
}

/**
 * By DNS rebinding, another site can make a browser send this server any request, but without our cookies and tokens.
 * So a foreign host name is harmless if `authenticate` finds nobody in the request once those are removed.
 */
async function needsCredentials(authenticate: Authenticate, { url, method, headers }: Request): Promise<boolean> {
  const bare = new Request(url, { method, headers });
  for (const name of ['cookie', 'authorization']) bare.headers.delete(name);
  try {
    return !(await authenticate(bare));
  } catch {
    // Many hosts turn a stranger away by throwing.
    return true;
  }
}

export function bodiesUpTo(maxSize: number): MiddlewareHandler {
  const limit = bodyLimit({
    maxSize,
    onError: () => {
      throw new HttpError(413, 'body-too-large', `the body is larger than the limit of ${maxSize} bytes`);
    },
  });
  return (context, next) => {
    // Hono clones a request of unknown length. Node can only clone its own `Request`, and servers may pass an imitation.
    const { url, method, headers, body } = context.req.raw;
    if (body) context.req.raw = new Request(url, { method, headers, body, duplex: 'half' });
    return limit(context, next);
  };
}
