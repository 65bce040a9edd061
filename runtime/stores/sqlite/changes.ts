import { PAGE_SIZE } from '../../engine/api.js';
import { START_CURSOR } from '../../engine/store.js';
import { RemandError } from '../../errors.js';
import type { Catalogue, RunRow } from './catalogue.js';
import type { Log } from './log.js';

const CURSOR = /^(\d{1,15})(?:\.(\d{1,8})\.(\d{1,8})\.([0-9a-f]{10}))?$/;

/**
 * A cursor is the number of a change, and the event that made it. A database that was restored or replaced hands the
 * same numbers out again, so a cursor whose event is gone starts from the beginning, unless it was pruned.
 */
export function listChanges(
  { catalogue, log }: { catalogue: Catalogue; log: Log },
  cursor?: string,
): { runIds: string[]; cursor: string } {
  const cursorAt = (row: RunRow | undefined): string | undefined =>
    row && [row.changed, row.key, row.seq, log.mark(row.key, row.seq)].join('.');
  if (cursor === undefined) return { runIds: [], cursor: cursorAt(catalogue.lastChanged()) ?? START_CURSOR };
  const [, changed, run, seq, mark] = CURSOR.exec(cursor) ?? [];
  if (changed === undefined) throw new RemandError('option-invalid', 'that is not a cursor from this engine');
  const stands =
    mark !== undefined &&
    (log.mark(Number(run), Number(seq)) === mark || catalogue.wasPruned(Number(run), Number(changed)));
  const rows = catalogue.changedAfter(stands ? Number(changed) : 0, PAGE_SIZE);
  return { runIds: rows.map(({ id }) => id), cursor: cursorAt(rows.at(-1)) ?? (stands ? cursor : START_CURSOR) };
}
