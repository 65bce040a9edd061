import ms from 'ms';
import { z } from 'zod';
import { LIMITS } from './limits.js';

/** A number and a unit, such as `'30s'` or `'3d'`. */
export type Duration = `${number}${'' | ' '}${'ms' | 's' | 'm' | 'h' | 'd' | 'w' | 'y'}`;

/** A bare number is refused: nobody can tell whether its author meant seconds or milliseconds. */
function hasUnit(text: unknown): text is Duration {
  return typeof text === 'string' && /[a-z]$/i.test(text);
}

const error = "expected a duration between '1ms' and '10y', such as '30s' or '3d'";

/** Parses a duration to whole milliseconds. */
export const durationSchema: z.ZodType<number, string> = z
  .string({ error })
  .transform((text) => (hasUnit(text) ? Math.round(ms(text)) : Number.NaN))
  .pipe(z.number({ error }).min(1, { error }).max(LIMITS.durationMs, { error }));
