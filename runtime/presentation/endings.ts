import type { Decline, EventOf, UndoReason } from '../../schemas/run/events.js';
import { placesText } from './places.js';
import { listed } from './terms.js';

/** Why a round is undone, to follow "because". */
export const UNDO_REASONS: Record<UndoReason, string> = {
  kickback: 'a no sent the work back',
  migration: 'a migration voided it',
  declined: 'of a decline',
  cancelled: 'the run was cancelled',
  failed: 'the run failed',
};

/** Such as `declined at manager by ana`. */
export function declineText({ label, by }: Decline): string {
  return `declined at ${label}${by === null ? '' : ` by ${by}`}`;
}

/** What a run that was abandoned has left for a person to put right, one line for each kind. */
export function abandonedLines({
  undos,
  steps,
  inDoubt,
}: NonNullable<EventOf<'run-cancelled'>['abandoned']>): string[] {
  return [
    ...(undos ? [`Not undone: ${placesText(undos)}`] : []),
    ...(steps ? [`Skipped: ${listed(steps)}`] : []),
    ...(inDoubt ? [`In doubt: ${placesText(inDoubt)}`] : []),
  ];
}
