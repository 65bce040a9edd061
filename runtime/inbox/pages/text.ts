import { html } from 'hono/html';
import type { Request, Run, RunStatus } from '../../../schemas/run/views.js';
import { printable, printableLines } from '../../../schemas/values/text.js';
import type { Tone } from '../../presentation/event.js';
import { isStopped } from '../../presentation/problems.js';
import { fromNow, localTime, timeZone } from '../../presentation/time.js';

/** Markup. The `html` tag escapes every plain string that is put into it. */
export type Html = ReturnType<typeof html>;

export const KIND_NAMES: Record<Request['kind'], string> = {
  approval: 'Approval',
  hold: 'Held by a rule',
  budget: 'Out of kickbacks',
  suspend: 'Question',
};

const TONES: Record<RunStatus, Tone> = {
  running: 'news',
  paused: 'caution',
  passed: 'good',
  declined: 'quiet',
  failed: 'bad',
  cancelled: 'quiet',
};

const MOST_NAMED = 10;

/** Users' text within a line. Characters that would make it read as something else are spelt out. */
export function inline(text: string): Html {
  return html`<bdi>${printable(text)}</bdi>`;
}

export function itemName(key: string): Html {
  return html`<strong>${inline(key)}</strong>`;
}

/** The first few keys, and how many more there are. */
export function itemNames(keys: readonly string[]): Html {
  const names = keys.slice(0, MOST_NAMED).map((key, index) => html`${index > 0 && ', '}${inline(key)}`);
  return html`${names}${keys.length > MOST_NAMED && ` and ${keys.length - MOST_NAMED} more`}`;
}

/** Users' text with its own lines, cut after `most` characters. */
export function lines(text: string, most = Number.POSITIVE_INFINITY): string {
  const shown = printableLines(text.slice(0, most).replace(/\r?\n$/, '')).join('\n');
  return text.length > most ? `${shown}… (${(text.length - most).toLocaleString('en')} more characters)` : shown;
}

export function quote(text: string, most?: number): Html {
  return html`<blockquote dir="auto">${lines(text, most)}</blockquote>`;
}

export function exactly(iso: string): string {
  const { day, clock } = localTime(iso);
  return `${day} ${clock.slice(0, 5)} ${timeZone(iso)}`;
}

export function when(iso: string): Html {
  return html`<time datetime="${iso}" title="${exactly(iso)}">${fromNow(iso).replace(/^(now|\d+m?s ago)$/, 'just now')}</time>`;
}

/** Errors are worded to follow "error:". */
export function sentence(words: string): string {
  return `${words.charAt(0).toUpperCase()}${printable(words.slice(1))}.`;
}

export function badge(tone: Tone, words: string): Html {
  return html`<span class="badge ${tone}">${words}</span>`;
}

export function statusBadge(run: Run): Html {
  if (isStopped(run)) return badge('caution', 'Stopped');
  const { status, ending, queued } = run;
  if (ending && status !== 'failed') return badge('caution', `Ending as ${ending}`);
  if (queued) return badge('caution', 'Queued');
  return badge(TONES[status], `${status.charAt(0).toUpperCase()}${status.slice(1)}`);
}

export function notice(tone: Tone, content: Html | string): Html {
  return html`<div class="notice ${tone}" role="${tone === 'bad' ? 'alert' : 'status'}">${content}</div>`;
}

export function section(title: string, content: Html | Html[]): Html {
  return html`<section class="card"><h2>${title}</h2>${content}</section>`;
}

/** Rows that have nothing to say are left out. */
export function facts(rows: readonly (readonly [name: string, fact: Html | string | false | undefined])[]): Html {
  return html`<dl class="facts">${rows.map(([name, fact]) => fact && html`<div><dt>${name}</dt><dd>${fact}</dd></div>`)}</dl>`;
}
