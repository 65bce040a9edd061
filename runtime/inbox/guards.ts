import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { STYLE_SOURCE } from './pages/style.js';
import { Refusal } from './refusal.js';

export const MEBIBYTE = 1024 * 1024;

export function isLoopback(hostname: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

export const strictHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    styleSrc: [STYLE_SOURCE],
    imgSrc: ['data:'],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
    baseUri: ["'none'"],
  },
  // No path or query leaves in a Referer. With `no-referrer`, a browser would blank the Origin of our own forms too.
  referrerPolicy: 'strict-origin',
  xFrameOptions: 'DENY',
  // That promise covers the whole host, so it is not the inbox's to make.
  strictTransportSecurity: false,
});

/** Refuses what another site makes a browser send: by pointing its own name at this server, or by a form or script. */
export function ownSiteOnly(origin: URL | undefined): MiddlewareHandler {
  return async (context, next) => {
    const { host, hostname } = new URL(context.req.url);
    const named = context.req.header('host') ?? host;
    const isOurs = (name: string): boolean => isLoopback(name) || name === origin?.hostname;
    if (!isOurs(hostname) || !isOurs(named.toLowerCase().replace(/:\d+$/, ''))) {
      const advice = 'if that is its address, give it to "remand serve --url", or to createInbox as "origin"';
      throw new Refusal(403, 'host-foreign', `this inbox does not answer to that host name: ${advice}`);
    }
    const [site, from] = [context.req.header('sec-fetch-site'), context.req.header('origin')];
    // Another port of the same host is `same-site`, and gets the cookie too. A program sends neither header.
    const isOwnPage = site
      ? site === 'same-origin' || site === 'none'
      : from === undefined || from === origin?.origin || URL.parse(from)?.host === host;
    if (!isOwnPage && !['GET', 'HEAD'].includes(context.req.method)) {
      throw new Refusal(403, 'cross-site', 'this was sent from another site, so nothing was done');
    }
    await next();
  };
}

export function bodiesUpTo(maxSize: number): MiddlewareHandler {
  return bodyLimit({
    maxSize,
    onError: () => {
      throw new Refusal(413, 'body-too-large', `the body is larger than the limit of ${maxSize} bytes`);
    },
  });
}
