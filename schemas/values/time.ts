import { z } from 'zod';

/** A time without a zone would mean another moment on each machine. A date alone begins at midnight in UTC. */
const timeSchema = z.union([
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
  z.iso.date(),
]);

/** The moment that an ISO time names, in UTC. Nothing for any other value. */
export function timeOf(value: unknown): string | undefined {
  const { data } = timeSchema.safeParse(value);
  return data === undefined ? undefined : new Date(data).toISOString();
}
