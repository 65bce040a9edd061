import ms from 'ms';
import { z } from 'zod';
import { LIMITS } from '../values/limits.js';

type Word = 'millisecond' | 'second' | 'sec' | 'minute' | 'min' | 'hour' | 'hr' | 'day' | 'week' | 'year' | 'yr';
type Unit = 'ms' | 's' | 'm' | 'h' | 'd' | 'w' | 'y' | Word | `${Word}s`;

/**
 * A number and a unit, such as `'30s'`, `'3d'` or `'3 days'`, from `'1ms'` to `'10y'`. `m` is minutes, and there is no
 * unit for months. Options that are shared through a constant need `as const` to keep this type.
 */
export type Duration = `${number}${'' | ' '}${Unit}`;

/** Refuses what can be read in two ways: a bare number (seconds or milliseconds) and `M` (months or minutes). */
export function hasUnit(text: unknown): text is Duration {
  return typeof text === 'string' && /[a-z]$/i.test(text) && !text.endsWith('M');
}

const error = "expected a duration between '1ms' and '10y', such as '30s' or '3d'";

/** Parses a duration to whole milliseconds. */
export const durationSchema: z.ZodType<number, string> = z
  .string({ error })
  .transform((text) => (hasUnit(text) ? Math.round(ms(text)) : Number.NaN))
  .pipe(z.number({ error }).min(1, { error }).max(LIMITS.durationMs, { error }));
