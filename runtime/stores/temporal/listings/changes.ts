import { z } from 'zod';
import { digest } from '../../../../schemas/values/digest.js';
import { PAGE_SIZE } from '../../../engine/api.js';
import { RemandError } from '../../../errors.js';
import { CHANGED_AT } from '../attributes.js';
import { type Catalogue, LAG_MS, latest, type Row } from './catalogue.js';

const cursorSchema = z.string().regex(/^\d{1,15}(\.[0-9a-f]{10})*$/);

/**
 * Changes reach a listing late and out of order, so a time alone would miss some. A cursor is a time well before the
 * last change, and a mark for each change since then that has been told.
 */
export async function listChanges(
  catalogue: Catalogue,
  now: number,
  cursor?: string,
): Promise<{ runIds: string[]; cursor: string }> {
  if (!cursorSchema.optional().safeParse(cursor).success) {
    throw new RemandError('option-invalid', 'that is not a cursor from this engine');
  }
  // In steps, so that a quiet cursor need not be stored again at every look.
  const settled = (Math.floor(now / LAG_MS) - 1) * LAG_MS;
  const [time, ...marks] = cursor?.split('.') ?? [settled];
  const told = new Set(marks);
  const isRecent = `${CHANGED_AT.name} >= '${new Date(Number(time)).toISOString()}'`;
  const listed = await catalogue.search([catalogue.anyFormat, isRecent]);
  const rows = latest([...listed, ...catalogue.written().filter((row) => timeOf(row) >= Number(time))]);
  const untold = rows.filter((row) => !told.has(markOf(row))).sort((left, right) => timeOf(left) - timeOf(right));
  const page = cursor === undefined ? untold : untold.slice(0, PAGE_SIZE);
  for (const row of page) told.add(markOf(row));

  const waiting = untold[page.length];
  const since = Math.max(Number(time), Math.min(settled, waiting ? timeOf(waiting) : settled));
  const kept = rows.filter((row) => timeOf(row) >= since && told.has(markOf(row))).map(markOf);
  return { runIds: cursor === undefined ? [] : page.map(({ id }) => id), cursor: [since, ...kept].join('.') };
}

function markOf({ id, seq }: Row): string {
  return digest([id, seq]).slice(0, 10);
}

function timeOf({ changedAt }: Row): number {
  return Date.parse(changedAt);
}
