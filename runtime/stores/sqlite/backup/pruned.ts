import { prunedRunOf } from '../../pruning.js';
import type { PrunedRow } from '../catalogue.js';
import type { Database } from '../database.js';
import type { Bodies } from './history.js';

export function prunedOf(database: Database): Map<string, PrunedRow> {
  return new Map(database.all<PrunedRow>('SELECT * FROM pruned ORDER BY key').map((row) => [row.id, row]));
}

/** Whether a log is that of the pruned run, as far as its end. */
export function hasEnding(bodies: Bodies, pruned: PrunedRow): boolean {
  const { seq, endedAt } = prunedRunOf(pruned);
  return bodies.get(seq)?.includes(`"at":"${endedAt}"`) === true;
}
