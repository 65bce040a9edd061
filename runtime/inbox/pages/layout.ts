import { html, raw } from 'hono/html';
import { printable } from '../../../schemas/values/text.js';
import type { Site } from '../environment.js';
import type { HttpError } from '../http-error.js';
import type { Viewer } from '../identity.js';
import { type Unsent, unsentView } from './draft.js';
import { type Live, STALE } from './live.js';
import { pageScript } from './session-script.js';
import { STYLE } from './style/index.js';
import { type Html, inline, sentence } from './text.js';

const MARK = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="24" height="24" aria-hidden="true"><rect width="24" height="24" rx="7" fill="#4f46e5"/><path d="M10 6.5 6.5 10l3.5 3.5M7 10h7a3.5 3.5 0 0 1 0 7h-2" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

interface Frame {
  title: string;
  viewer?: Viewer;
  tab?: 'requests' | 'runs' | 'start';
  /** Set if it keeps itself current. */
  live?: Live;
}

export function layout(site: Site, { title, viewer, tab, live }: Frame, content: Html): Html {
  const { links, session } = site;
  const current = (name: Frame['tab']): string => (name === tab ? 'page' : 'false');
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>${printable(title)} · Remand</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(MARK)}">
${pageScript(session)}
<style>${raw(STYLE)}</style>
</head>
<body>
<header class="bar">
  <a class="skip" href="#main">Skip to the content</a>
  <a class="brand" href="${links.to('/')}" aria-label="Remand">${raw(MARK)}<span>Remand</span></a>
  ${
    viewer &&
    html`<nav aria-label="Main">
    <a href="${links.to('/')}" aria-current="${current('requests')}">Inbox</a>
    <a href="${links.to('/runs')}" aria-current="${current('runs')}">Runs</a>
    ${site.mayStart && html`<a href="${links.to('/new-run')}" aria-current="${current('start')}">Start</a>`}
  </nav>
  <span class="person">${inline(viewer.name)}</span>
  ${session?.key && html`<form method="post" action="${links.to('/sign-out')}"><button class="plain">Sign out</button></form>`}`
  }
</header>
<main id="main" data-every="${live?.everyMs}" data-stream="${live?.stream}">${content}${live && STALE}</main>
</body>
</html>`;
}

export function errorPage(
  site: Site,
  viewer: Viewer | undefined,
  { status, message }: HttpError,
  unsent?: Unsent,
): Html {
  const title =
    status === 404
      ? 'Not found'
      : status === 401
        ? 'Sign in first'
        : status < 500
          ? 'That was refused'
          : 'Something went wrong';
  const back = viewer && html`<p><a href="${site.links.to('/')}">Back to the inbox</a></p>`;
  return layout(
    site,
    { title, viewer },
    html`<div class="card narrow"><h1>${title}</h1><p>${sentence(message)}</p>${unsent && unsentView(site.links, unsent)}${back}</div>`,
  );
}
