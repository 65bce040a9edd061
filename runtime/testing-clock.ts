import { z } from 'zod';
import { type Duration, durationSchema } from '../schemas/declaration/duration.js';
import type { Run } from '../schemas/run/views.js';
import { parseArgument } from './engine/values/parse.js';

const optionsSchema = z.object({
  skipTime: z.union([z.boolean(), durationSchema], { error: "expected true, or a duration such as '3d'" }).optional(),
});

/** The clock of a test's engine: the real one, plus the time that has been skipped. */
export class SkippingClock {
  readonly #mostMs: number;
  #skippedMs = 0;

  constructor(given: boolean | Duration | undefined) {
    const { skipTime = false } = parseArgument(optionsSchema, { skipTime: given }, 'option-invalid');
    this.#mostMs = skipTime === true ? Number.POSITIVE_INFINITY : skipTime || 0;
  }

  readonly now = (): number => Date.now() + this.#skippedMs;

  /** Jumps ahead to a time, unless that takes more than may be skipped. */
  skipTo(time: number): boolean {
    const skippedMs = Math.max(this.#skippedMs, time - Date.now());
    if (!Number.isFinite(time) || skippedMs > this.#mostMs) return false;
    this.#skippedMs = skippedMs;
    return true;
  }
}

/** When time alone next changes a paused run: the end of a wait, a deadline or an escalation. Infinity if it never does. */
export function nextDue({ waits, requests }: Run<unknown>): number {
  const times = [
    ...waits.map(({ until, expiresAt }) => until ?? expiresAt),
    ...requests.flatMap(({ expiresAt, escalation }) => [expiresAt, escalation?.done ? undefined : escalation?.at]),
  ];
  return times.reduce((first, time) => (time ? Math.min(first, Date.parse(time)) : first), Number.POSITIVE_INFINITY);
}
