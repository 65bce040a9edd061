import { z } from 'zod';
import { ARTIFACT_KEYWORD } from '../../schemas/values/artifact.js';

/**
 * The schema of a file, alone or inside another schema. Make its value with `ctx.artifact(path)`. An approval whose
 * subject has it is bound to the file's bytes, whether it is in an output, the input or a form.
 *
 * An object with the same fields elsewhere is plain data. The exception is the result of a transform, which may have
 * put the file anywhere: there every such object is bound, unless `.pipe()` says where the artifacts are.
 */
export function artifact(): z.ZodObject<{ path: z.ZodString; sha256: z.ZodString; size: z.ZodInt }> {
  const mark = { [ARTIFACT_KEYWORD]: true };
  // `.extend()` and `.strict()` make a new object without the mark, but they keep its fields.
  const sha256 = z
    .string()
    .regex(/^[0-9a-f]{64}$/)
    .meta(mark);
  return z.object({ path: z.string(), sha256, size: z.int().min(0) }).meta(mark);
}
