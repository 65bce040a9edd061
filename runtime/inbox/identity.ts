import { z } from 'zod';
import { isSameName, type Person } from '../../schemas/manifest/people.js';
import { identifierSchema, personSchema } from '../../schemas/run/answers.js';

export const identitySchema = z.object({
  name: personSchema,
  groups: z.array(identifierSchema).readonly().default([]),
  admin: z.boolean().default(false).describe('May read everything. It gives no right to answer.'),
  operator: z
    .boolean()
    .default(false)
    .describe('May start, send, cancel, retry, resolve and delegate. It gives no right to read or answer.'),
});

/** Someone whom the host vouches for. */
export type Identity = z.input<typeof identitySchema>;
export type Viewer = z.output<typeof identitySchema>;

/** Says who sent a request, or nothing if nobody is signed in. */
export type Authenticate = (request: Request) => Identity | null | undefined | Promise<Identity | null | undefined>;

export function isStarterOf({ startedBy }: { startedBy?: string }, { name }: Viewer): boolean {
  return startedBy !== undefined && isSameName(startedBy, name);
}

export function personOf({ name, groups }: Viewer): Person {
  return { by: name, groups };
}
