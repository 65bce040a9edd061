import { createHash } from 'node:crypto';
import { html, raw } from 'hono/html';
import { LIVE_SCRIPT } from './live-script.js';
import type { Html } from './text.js';

/** The query parameter that carries the key of a session. */
export const KEY_PARAMETER = 'key';

/** What the script of a page does about the key of the session. */
export interface KeyHandling {
  /** Under which name it is kept in `localStorage`, which no other port can read. */
  storageName: string;
  /** Set on a signed-in page, which saves it. */
  key?: string;
  /** The page was asked for without a valid key, and may be asked for again with the saved one. */
  mayReload?: boolean;
  /** The page came from a form. If its address were changed, Back would ask for it anew, without what was typed. */
  isPosted?: boolean;
}

/**
 * The only script of the inbox, and pages work without it. It keeps a page current, and lets an address that has no
 * key, such as the link in a webhook, open signed in. It also takes the key out of the address bar, so that people do
 * not pass it on. The key is put back once something is typed, since the browser restores a form on Back only if the
 * page loads directly.
 */
const SCRIPT = `(() => {
  const { name, key, reload, posted } = document.currentScript.dataset;
  const address = (href, value) => {
    const url = new URL(href);
    if (value) url.searchParams.set('${KEY_PARAMETER}', value);
    else url.searchParams.delete('${KEY_PARAMETER}');
    return url;
  };
  addEventListener('DOMContentLoaded', () => (${LIVE_SCRIPT})(() => (key ? address(location.href, key) : location.href)));
  if (!name) return;
  if (key) {
    localStorage.setItem(name, key);
    if (posted) return;
    history.replaceState(null, '', address(location.href));
    addEventListener('input', () => history.replaceState(null, '', address(location.href, key)), { once: true });
  } else {
    const saved = localStorage.getItem(name);
    const tried = new URL(location.href).searchParams.get('${KEY_PARAMETER}');
    if (reload && saved && saved !== tried) location.replace(address(location.href, saved));
    addEventListener('submit', ({ target }) => {
      target.action = address(target.action, localStorage.getItem(name));
    });
  }
})()`;

/** Lets a page run this script and no other. */
export const SCRIPT_SOURCE = `'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'`;

export function pageScript({ storageName, key, mayReload, isPosted }: Partial<KeyHandling> = {}): Html {
  return html`<script data-name="${storageName}" data-key="${key}" data-reload="${mayReload && 'true'}" data-posted="${isPosted && 'true'}">${raw(SCRIPT)}</script>`;
}
