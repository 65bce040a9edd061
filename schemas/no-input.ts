import { z } from 'zod';

/** The input of a workflow that declares none. Anything else is refused, since no handler could read it. */
export const noInputSchema = z.strictObject({}).default({});
