import { z } from 'zod';
import { ARTIFACT_KEYWORD } from '../../schemas/values/artifact.js';

/** The output schema of a file. Make its value with `ctx.artifact(path)`; an approval of it is bound to its bytes. */
export function artifact(): z.ZodObject<{ path: z.ZodString; sha256: z.ZodString; size: z.ZodInt }> {
  const mark = { [ARTIFACT_KEYWORD]: true };
  // `.extend()` and `.strict()` make a new object without the mark, but they keep its fields.
  const sha256 = z
    .string()
    .regex(/^[0-9a-f]{64}$/)
    .meta(mark);
  return z.object({ path: z.string(), sha256, size: z.int().min(0) }).meta(mark);
}
