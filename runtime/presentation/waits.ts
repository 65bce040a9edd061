import type { Run, Wait } from '../../schemas/run/views.js';
import { byLabel, keyText, placesText, placeText } from './places.js';
import { fromNow, moment } from './time.js';

/** What one wait is for, such as `payment waits for a message with the key "pi_1"`. */
export function waitText(wait: Wait): string {
  const { until, key, expiresAt } = wait;
  if (until !== undefined) return `${placeText(wait)} waits until ${moment(until)}`;
  return `${placeText(wait)} waits for ${messageText(key)}${expiresAt ? `, until ${moment(expiresAt)}` : ''}`;
}

export function messageText(key: string | undefined): string {
  return key === undefined ? 'a message' : `a message with the key ${keyText(key)}`;
}

/** Why an exclusive run has not begun, as the rest of a sentence that starts with the run. */
export function queueText({ key, behind }: NonNullable<Run['queued']>): string {
  return `waits for its turn${key === undefined ? '' : ` at ${keyText(key)}`}${behind === undefined ? '' : `, behind ${behind}`}`;
}

/** All that a run waits for apart from people, in a few words for each node, for a row of a list. */
export function waitRemarks({ waits, queued }: Pick<Run, 'waits' | 'queued'>): string[] {
  const ofNodes = [...byLabel(waits).values()].map((group) => {
    const [first] = group.flatMap(({ until }) => until ?? []).sort((one, other) => Date.parse(one) - Date.parse(other));
    if (first === undefined) return `waits for a message at ${placesText(group)}`;
    return `waits at ${placesText(group)}, ${group.length > 1 ? 'the first ' : ''}due ${fromNow(first)}`;
  });
  return queued ? [queueText(queued), ...ofNodes] : ofNodes;
}
