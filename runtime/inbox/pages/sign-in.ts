import { html } from 'hono/html';
import type { Site } from '../environment.js';
import { draftField, type Unsent, unsentView } from './draft.js';
import { layout } from './layout.js';
import { type Html, inline, notice } from './text.js';

const PROBLEMS = {
  token: html`That token is unknown, or has been revoked.`,
  link: html`<p>That link has been used, or has expired.</p>
    <p>To get in, run <code>remand token create NAME --admin</code> where the inbox runs, and paste the token here.</p>`,
};

interface SignIn {
  /** The page to go to afterwards. */
  next?: string;
  link?: { code: string; name: string; nonce: string };
  /** What was tried, and did not work. */
  problem?: keyof typeof PROBLEMS;
  /** Goes back into its form afterwards. */
  unsent?: Unsent;
}

export function signInPage(site: Site, { next = '/', link, problem, unsent }: SignIn): Html {
  const fields = link
    ? html`<p class="faint">This link works once.</p>
      <input type="hidden" name="token" value="${link.code}"><input type="hidden" name="nonce" value="${link.nonce}">
      <button class="primary" autofocus>Sign in as ${inline(link.name)}</button>`
    : html`<div class="field">
        <label for="token">Your token</label>
        <input id="token" name="token" type="password" autocomplete="current-password" required autofocus aria-describedby="hint">
        <p class="hint" id="hint">Whoever runs this inbox makes one with <code>remand token create</code>.</p>
      </div>
      <button class="primary">Sign in</button>`;
  const form = html`<form class="card narrow" method="post" action="${site.links.to('/sign-in')}">
    <h1>Sign in</h1>${problem && notice('bad', PROBLEMS[problem])}<input type="hidden" name="next" value="${next}">${unsent && draftField(unsent)}${fields}
  </form>`;
  return layout(
    site,
    { title: 'Sign in' },
    html`${form}${unsent && html`<div class="beneath">${unsentView(site.links, unsent)}</div>`}`,
  );
}
