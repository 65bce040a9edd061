import { html } from 'hono/html';
import type { Html } from './text.js';

// What a page tells the script in `live-script.ts`. Without the script, all of it is inert.

export interface Live {
  /** How often the page is asked for again. */
  everyMs: number;
  /** Server-sent events, after each of which it is asked for at once. */
  stream?: string;
}

export const LIVE = {
  /** For a run that is at work, whose next question may be moments away. */
  closely: { everyMs: 1000 },
  usually: { everyMs: 5000 },
  /** Beside a stream, which a proxy may hold back. */
  seldom: { everyMs: 30_000 },
} satisfies Record<string, Live>;

/**
 * A part of a page. The script replaces it only if it is live in the page that is on the screen, so what holds a form,
 * or what that form is about, must not be.
 */
export function region(id: string, content: Html, isLive = true): Html {
  return html`<div class="region" id="${id}" ${isLive && 'data-live'}>${content}</div>`;
}

/** The script fills this with what running steps emit. */
export const CHUNKS = html`<section class="card" id="chunks" hidden><h2>Being written</h2></section>`;

export const STALE = html`<p class="notice caution" id="stale" role="status" hidden>This page may be out of date: it could not be updated.</p>`;
