import { html } from 'hono/html';
import type { NodeStatus } from '../../../../schemas/run/views.js';
import { counted } from '../../../../schemas/values/text.js';
import type { Tone } from '../../../presentation/event.js';
import type { BudgetLine } from '../../replay/focus.js';
import { type ItemStanding, STANDINGS, type Standing } from '../../replay/standings.js';
import { badge, type Html, inline } from '../text.js';

/** The tone of each standing's badge, and the status whose colour it has in the graph. */
export const LOOKS: Record<Standing, [Tone, NodeStatus]> = {
  'in doubt': ['bad', 'failed'],
  'undo failed': ['bad', 'failed'],
  failed: ['bad', 'failed'],
  'not undone': ['bad', 'failed'],
  'being undone': ['news', 'running'],
  'to be undone': ['caution', 'waiting'],
  retrying: ['caution', 'waiting'],
  running: ['news', 'running'],
  waiting: ['caution', 'waiting'],
  interrupted: ['caution', 'waiting'],
  refused: ['bad', 'refused'],
  pending: ['quiet', 'pending'],
  stopped: ['quiet', 'skipped'],
  undone: ['quiet', 'skipped'],
  passed: ['good', 'passed'],
  declined: ['quiet', 'skipped'],
  waived: ['quiet', 'skipped'],
  'not run': ['quiet', 'pending'],
  skipped: ['quiet', 'skipped'],
};

export function standingBadge(standing: Standing): Html {
  return badge(LOOKS[standing][0], standing);
}

/** Such as `1 failed, 2 waiting, 197 passed`. */
export function tally(entries: readonly { standing: Standing }[]): string {
  const counts = STANDINGS.map((name) => [entries.filter(({ standing }) => standing === name).length, name] as const);
  return counts.flatMap(([count, name]) => (count > 0 ? `${count} ${name}` : [])).join(', ');
}

export function itemTitle({ key, position }: ItemStanding): Html {
  return key === undefined ? html`item ${position}` : inline(key);
}

export function budgetText({ left, max, spenders }: BudgetLine): string {
  if (spenders === undefined) return `${left} of ${counted(max, 'kickback')} left`;
  return `${counted(max, 'kickback')} for each item${spenders > 0 ? `, used by ${spenders}` : ''}`;
}
